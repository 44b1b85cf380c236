package header

import (
	"slices"
	"strings"
	"unicode"

	"github.com/decant-db/decant/internal/read/grid"
)

// MaxTitleRows is how many rows that are not blank may stand above a header.
const MaxTitleRows = 30

// A Finder holds what the user and the destination say about the header.
type Finder struct {
	// NoHeader says that there is none.
	NoHeader bool
	// Row is the header's number, or 0 to find it.
	Row int64
	// Area is the block that is read. Its FirstRow is 0 unless the user chose one.
	Area grid.Area
	// IsColumn, if set, reports whether a heading names a column of the destination.
	IsColumn func(heading string) bool
	// Sparse says that a gap in the rows' numbers stands for blank rows, as in a sheet.
	Sparse bool
}

// A Choice says which row of a sample is the header.
type Choice struct {
	Index int
	// Known counts the distinct headings, if all name a destination's column.
	Known int
	// Weak reports that only its width sets the row apart from those above.
	Weak bool
}

// Find takes the first row, unless there is evidence that it is a title.
func (f *Finder) Find(rows []Row) Choice {
	if f.NoHeader || len(rows) == 0 {
		return Choice{}
	}
	if f.Row > 0 {
		return Choice{Known: f.Known(&rows[0])}
	}
	if found := f.FindKnown(rows); found.Known > 0 {
		return found
	}
	first := max(slices.IndexFunc(rows, func(r Row) bool { return r.Filled > 0 }), 0)
	// A range that names its first row starts with the header.
	if f.Area.FirstRow > 0 {
		return Choice{Index: first}
	}
	found := findBelowTitles(rows[first:])
	found.Index += first
	return found
}

// FindKnown finds the row that names most of the destination's columns.
func (f *Finder) FindKnown(rows []Row) (best Choice) {
	widest := 0
	for i := range min(len(rows), MaxTitleRows+1) {
		setApart := best.Known == 0 && rows[i].AfterBlank && rows[i].Filled == widest
		// A narrower row is data that happens to hold a column's name.
		if known := f.Known(&rows[i]); known > best.Known && (i == 0 || rows[i].Filled > widest || setApart) {
			best = Choice{Index: i, Known: known}
		}
		widest = max(widest, rows[i].Filled)
	}
	if row := &rows[best.Index]; row.Filled == 1 && slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Text == "" }) {
		return Choice{} // as likely a padded title that is also a column's name
	}
	return best
}

// Known counts the distinct headings of a row, or returns 0 unless each
// names a column of the destination.
func (f *Finder) Known(row *Row) int {
	if f.IsColumn == nil || row.Malformed {
		return 0
	}
	distinct := map[string]bool{}
	for _, cell := range row.Cells {
		if cell.Text == "" {
			continue
		}
		if !f.IsColumn(cell.Text) {
			return 0
		}
		distinct[strings.Map(keepLetters, cell.Text)] = true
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
func findBelowTitles(rows []Row) Choice {
	widest := 0
	for i := range rows {
		widest = max(widest, rows[i].Filled)
	}
	if isHeaderWithGap(rows, widest) {
		return Choice{}
	}
	above := rows[0].Filled // the most of any row above
	for i := 1; i < min(len(rows), MaxTitleRows+1); i++ {
		row, below := &rows[i], rows[i+1:]
		if row.LooksLikeHeadings() && 2*row.Filled > widest {
			typed := row.WordsOverValues(below) > 0
			switch {
			case row.Filled <= above:
				// Pairs of names and values, above a table of two columns.
				if row.Filled == above && row.AfterBlank && typed && isPreamble(&rows[0], above) {
					return Choice{Index: i}
				}
			case typed && (row.AfterBlank || above <= 2 || i == 1), row.AfterBlank && above <= 2 && mostlyWider(below, above):
				return Choice{Index: i}
			case above == 1 && (mostlyWider(below, above) || len(below) == 0 && row.AfterBlank):
				return Choice{Index: i, Weak: true}
			}
		}
		above = max(above, row.Filled)
	}
	return Choice{}
}

// isHeaderWithGap reports a first row that lacks only one heading, as that of
// an index column often does, and has data straight below it.
func isHeaderWithGap(rows []Row, widest int) bool {
	first := &rows[0]
	if len(rows) < 2 || rows[1].AfterBlank || first.Filled != widest-1 || first.Count(Figure) > 0 || first.Count(Period) == 1 {
		return false
	}
	return widest >= 4 || first.ClassAt(0) == Blank && rows[1].ClassAt(0) != Blank
}

func isPreamble(first *Row, width int) bool {
	return first.Filled < width || !first.LooksLikeHeadings() || strings.HasSuffix(first.Cells[0].Text, ":")
}

func mostlyWider(rows []Row, width int) bool {
	wider := 0
	for i := range rows {
		if rows[i].Filled > width {
			wider++
		}
	}
	return 2*wider > len(rows)
}
