package header

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/table"
)

// A sample ends at whichever of these it reaches first.
const (
	SampleRows  = 100
	sampleCells = 200_000
	sampleBytes = 4 << 20
)

// A Class is what a cell looks like to someone who is searching for the header.
type Class uint8

// The classes.
const (
	Blank  Class = iota // NULL, or only spaces
	Label               // words
	Period              // a year or a date, which may be a heading or a value
	Figure              // any other number, or a boolean
)

// A Cell is a copy of one value.
type Cell struct {
	Text         string
	Class        Class
	Null, Quoted bool
}

// IsFilled reports whether the cell is not blank.
func (c Cell) IsFilled() bool { return c.Class != Blank }

// A Row is a copy of a record that is not all NULL.
type Row struct {
	Number int64
	// Cells start at the first column of the area.
	Cells []Cell
	// Fields counts the cells of the whole record, and Filled those of Cells that
	// are not blank.
	Fields, Filled int
	// AfterBlank reports that the row above is blank.
	AfterBlank bool
	// Malformed reports a fault, and Doubtful a cell that is read with a warning.
	Malformed, Doubtful bool
	// Ending is the first byte of the line ending, in delimited text.
	Ending byte
}

// Sample copies the first rows of an area, and the row that [Finder.Row] names.
// On an error it also returns the rows before it.
func (f *Finder) Sample(open grid.Opener, area grid.Area) ([]Row, error) {
	records, err := open()
	if err != nil {
		return nil, err
	}
	defer records.Close()
	var rows []Row
	afterBlank, expected := false, int64(1)
	for cells, size := 0, 0; len(rows) < SampleRows && cells < sampleCells && size < sampleBytes; {
		r, err := records.Next()
		if errors.Is(err, io.EOF) || err == nil && r.Number > area.LastRow {
			break
		} else if err != nil {
			return rows, err
		}
		afterBlank = afterBlank || f.Sparse && r.Number > expected
		expected = r.Number + 1
		if r.Number != f.Row && r.Number < max(area.FirstRow, f.Row) {
			continue
		}
		values := grid.Columns(r.Cells, area.FirstColumn, area.LastColumn+1)
		if !slices.ContainsFunc(values, func(v table.Value) bool { return !v.IsNull() }) {
			afterBlank = true
			continue
		}
		row := CopyRecord(r, area)
		row.AfterBlank, afterBlank = afterBlank, row.Filled == 0
		rows = append(rows, row)
		for _, cell := range row.Cells {
			cells, size = cells+1, size+len(cell.Text)
		}
	}
	return rows, nil
}

// CopyRecord copies the cells of a record that lie in the area's columns.
func CopyRecord(r *grid.Record, area grid.Area) Row {
	values := grid.Columns(r.Cells, area.FirstColumn, area.LastColumn+1)
	row := Row{
		Number: r.Number, Cells: make([]Cell, len(values)), Fields: len(r.Cells),
		Malformed: len(r.Faults) > 0, Doubtful: len(r.Doubts) > 0, Ending: r.Ending,
	}
	for i, value := range values {
		cell := &row.Cells[i]
		cell.Text, cell.Null = value.String(), value.IsNull()
		_, cell.Quoted = slices.BinarySearch(r.Quoted, area.FirstColumn+i)
		cell.Class = classOf(value.Kind(), cell.Text)
		if cell.Class != Blank {
			row.Filled++
		}
	}
	return row
}

func classOf(kind table.Kind, text string) Class {
	text = strings.TrimSpace(text)
	digits := 0
	for _, r := range text {
		if unicode.IsLetter(r) && kind == table.KindText {
			if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
				return Figure
			}
			return Label
		}
		if unicode.IsDigit(r) {
			digits++
		}
	}
	switch {
	case text == "":
		return Blank
	case digits == 0 && kind == table.KindText:
		return Label
	case digits == 4 && len(text) == 4 && "1900" <= text && text < "2200",
		digits >= 4 && strings.ContainsAny(text[1:], "-/"):
		return Period
	default:
		return Figure
	}
}

// ClassAt returns the class of a cell, which is Blank beyond the end of the row.
func (r *Row) ClassAt(column int) Class {
	if column >= len(r.Cells) {
		return Blank
	}
	return r.Cells[column].Class
}

// Count returns the number of cells of a class.
func (r *Row) Count(c Class) (n int) {
	for _, cell := range r.Cells {
		if cell.Class == c {
			n++
		}
	}
	return n
}

// LooksLikeHeadings reports a row of words, which may have a run of years or
// dates beside them, or such a run beside an empty corner.
func (r *Row) LooksLikeHeadings() bool {
	return r.Count(Label) > 0 && r.Count(Figure) == 0 && r.Count(Period) != 1 || r.isPeriodsBesideCorner()
}

func (r *Row) isPeriodsBesideCorner() bool {
	return r.ClassAt(0) == Blank && r.Filled > 1 && r.Count(Period) == r.Filled
}

// isComment reports a row that starts as the comments of logs and scripts do.
func (r *Row) isComment() bool {
	return len(r.Cells) > 0 && (strings.HasPrefix(r.Cells[0].Text, "#") || strings.HasPrefix(r.Cells[0].Text, "//"))
}

// captions counts the cells such as "Branch:" or "Branch: 7".
func (r *Row) captions() (n int) {
	for _, cell := range r.Cells {
		if cell.Class == Label && (strings.HasSuffix(cell.Text, ":") || strings.Contains(cell.Text, ": ")) {
			n++
		}
	}
	return n
}

// WordsOverValues counts the columns in which r has words, and the rows below
// have figures or dates.
func (r *Row) WordsOverValues(below []Row) (n int) {
	for column, cell := range r.Cells {
		if cell.Class == Label && holdsValues(below, column) {
			n++
		}
	}
	return n
}

// holdsValues allows a few words, such as n/a, among the values of a column.
func holdsValues(rows []Row, column int) bool {
	var counts [Figure + 1]int
	for i := range rows {
		counts[rows[i].ClassAt(column)]++
	}
	return counts[Period]+counts[Figure] > 2*counts[Label]
}
