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
	// Tables are those that a sheet declares.
	Tables []grid.Table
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
	if i := f.findTable(rows); i >= 0 {
		return Choice{Index: i}
	}
	first += countComments(rows[first:])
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
		if best.Known > 0 || !rows[i].isComment() {
			widest = max(widest, rows[i].Filled)
		}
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

// findTable returns the index of the header of a sheet's only table, or -1 if the
// table seems to stand beside or below other data.
func (f *Finder) findTable(rows []Row) int {
	if len(f.Tables) != 1 {
		return -1
	}
	const titleRows = 4 // that may be as wide as the table
	t := f.Tables[0]
	i := slices.IndexFunc(rows, func(r Row) bool { return r.Number == t.FirstRow })
	if i < 0 || rows[i].Filled != t.LastColumn-t.FirstColumn+1 {
		return -1
	}
	if i > titleRows && slices.ContainsFunc(rows[:i], func(r Row) bool { return r.Filled >= rows[i].Filled }) {
		return -1
	}
	return i
}

// countComments returns how many of the first rows are comments above the header.
// A heading may start with # too, so one such row needs evidence.
func countComments(rows []Row) int {
	n := slices.IndexFunc(rows, func(r Row) bool { return !r.isComment() })
	if n <= 0 {
		return 0
	}
	last, next := &rows[n-1], &rows[n]
	switch {
	case !next.LooksLikeHeadings() && last.isLike(next) && last.LooksLikeHeadings() && !rows[0].isLike(last):
		return n - 1 // the last comment names the columns
	case !next.LooksLikeHeadings():
		return 0
	case next.WordsOverValues(rows[n+1:]) > 0, slices.ContainsFunc(rows[:n], func(r Row) bool { return r.Fields != next.Fields }):
		return n
	default:
		return 0
	}
}

// isLike reports that two rows have as many fields as each other.
func (r *Row) isLike(other *Row) bool { return r.Fields == other.Fields && r.Filled == other.Filled }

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
			typed := row.WordsOverValues(below) > 0 || row.isPeriodsBesideCorner() && above == 1
			switch {
			case typed && isBelowDetails(rows, i, above):
				return Choice{Index: i}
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

// isBelowDetails reports that the rows above rows[i] give a report's details, as
// in "Bank: 12,Branch: 7". The widest of them has the given width.
func isBelowDetails(rows []Row, i, width int) bool {
	row, below := &rows[i], rows[i+1:]
	if row.Filled <= width { // only captions can tell them from a header and its first rows
		return i > 1 && row.captions() == 0 && !slices.ContainsFunc(rows[:i], func(r Row) bool { return 2*r.captions() < r.Filled })
	}
	isData := func(r Row) bool {
		for column := range row.Cells {
			if r.ClassAt(column) >= Period && holdsValues(below, column) {
				return r.captions() == 0
			}
		}
		return false
	}
	return !slices.ContainsFunc(rows[:i], isData) && !slices.ContainsFunc(below, func(r Row) bool { return r.Filled > row.Filled })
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
