package read

import (
	"slices"
	"strings"
	"unicode"
)

// maxTitleRows is how many rows that are not blank may stand above a header.
const maxTitleRows = 30

// A finding says which row of a sample is the header.
type finding struct {
	index int
	// known counts the distinct headings, if all name a destination's column.
	known int
	// weak reports that only its width sets the row apart from those above.
	weak bool
}

// findHeader takes the first row, unless there is evidence that it is a title.
func (in *Input) findHeader(rows []sampleRow) finding {
	if in.opts.NoHeader || len(rows) == 0 {
		return finding{}
	}
	if in.opts.HeaderRow > 0 {
		return finding{known: in.knownHeadings(&rows[0])}
	}
	if found := in.findKnownHeader(rows); found.known > 0 {
		return found
	}
	first := max(slices.IndexFunc(rows, func(r sampleRow) bool { return r.filled > 0 }), 0)
	// A range that names its first row starts with the header.
	if in.area.FirstRow > 0 {
		return finding{index: first}
	}
	found := findBelowTitles(rows[first:])
	found.index += first
	return found
}

// findKnownHeader finds the row that names most of the destination's columns.
func (in *Input) findKnownHeader(rows []sampleRow) (best finding) {
	widest := 0
	for i := range min(len(rows), maxTitleRows+1) {
		setApart := best.known == 0 && rows[i].afterBlank && rows[i].filled == widest
		// A narrower row is data that happens to hold a column's name.
		if known := in.knownHeadings(&rows[i]); known > best.known && (i == 0 || rows[i].filled > widest || setApart) {
			best = finding{index: i, known: known}
		}
		widest = max(widest, rows[i].filled)
	}
	if row := &rows[best.index]; row.filled == 1 && slices.ContainsFunc(row.cells, func(c sampleCell) bool { return c.text == "" }) {
		return finding{} // as likely a padded title that is also a column's name
	}
	return best
}

// knownHeadings counts the distinct headings of a row, or returns 0 unless each
// names a column of the destination.
func (in *Input) knownHeadings(row *sampleRow) int {
	if in.opts.IsColumn == nil || row.malformed {
		return 0
	}
	distinct := map[string]bool{}
	for _, cell := range row.cells {
		if cell.text == "" {
			continue
		}
		if !in.opts.IsColumn(cell.text) {
			return 0
		}
		distinct[strings.Map(keepLetters, cell.text)] = true
	}
	return len(distinct)
}

func keepLetters(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	return -1
}

// findBelowTitles looks for a row of headings under narrower rows.
func findBelowTitles(rows []sampleRow) finding {
	widest := 0
	for i := range rows {
		widest = max(widest, rows[i].filled)
	}
	if isHeaderWithGap(rows, widest) {
		return finding{}
	}
	above := rows[0].filled // the most of any row above
	for i := 1; i < min(len(rows), maxTitleRows+1); i++ {
		row, below := &rows[i], rows[i+1:]
		if row.looksLikeHeadings() && 2*row.filled > widest {
			typed := row.wordsOverValues(below) > 0
			switch {
			case row.filled <= above:
				// Pairs of names and values, above a table of two columns.
				if row.filled == above && row.afterBlank && typed && isPreamble(&rows[0], above) {
					return finding{index: i}
				}
			case typed && (row.afterBlank || above <= 2 || i == 1), row.afterBlank && above <= 2 && mostlyWider(below, above):
				return finding{index: i}
			case above == 1 && (mostlyWider(below, above) || len(below) == 0 && row.afterBlank):
				return finding{index: i, weak: true}
			}
		}
		above = max(above, row.filled)
	}
	return finding{}
}

// isHeaderWithGap reports a first row that lacks only one heading, as that of
// an index column often does, and has data straight below it.
func isHeaderWithGap(rows []sampleRow, widest int) bool {
	first := &rows[0]
	if len(rows) < 2 || rows[1].afterBlank || first.filled != widest-1 || first.count(figure) > 0 || first.count(period) == 1 {
		return false
	}
	return widest >= 4 || first.classAt(0) == blank && rows[1].classAt(0) != blank
}

func isPreamble(first *sampleRow, width int) bool {
	return first.filled < width || !first.looksLikeHeadings() || strings.HasSuffix(first.cells[0].text, ":")
}

func mostlyWider(rows []sampleRow, width int) bool {
	wider := 0
	for i := range rows {
		if rows[i].filled > width {
			wider++
		}
	}
	return 2*wider > len(rows)
}
