package read

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/decant-db/decant/table"
)

// A sample ends at whichever of these it reaches first.
const (
	sampleRows  = 100
	sampleCells = 200_000
	sampleBytes = 4 << 20
)

// A class is what a cell looks like to someone who is searching for the header.
type class uint8

const (
	blank  class = iota // NULL, or only spaces
	label               // words
	period              // a year or a date, which may be a heading or a value
	figure              // any other number, or a boolean
)

type sampleCell struct {
	text   string
	class  class
	null   bool
	quoted bool
}

// A sampleRow is a copy of a record that is not all NULL.
type sampleRow struct {
	number     int64
	cells      []sampleCell // from the first column of the area
	fields     int          // in the whole record
	filled     int          // cells that are not blank
	afterBlank bool
	malformed  bool
	ending     byte
}

// sample copies the first rows of an area, and the row that --header-row names.
// On an error it also returns the rows before it.
func (in *Input) sample(open func() (grid, error), a area) ([]sampleRow, error) {
	g, err := open()
	if err != nil {
		return nil, err
	}
	defer g.close()
	var rows []sampleRow
	headerRow, afterBlank, previous := int64(in.opts.HeaderRow), false, int64(0)
	for cells, size := 0, 0; len(rows) < sampleRows && cells < sampleCells && size < sampleBytes; {
		r, err := g.next()
		if errors.Is(err, io.EOF) || err == nil && r.number > a.LastRow {
			break
		} else if err != nil {
			return rows, err
		}
		afterBlank = afterBlank || in.detected.Format == XLSX && r.number > previous+1
		previous = r.number
		if r.number != headerRow && r.number < max(a.FirstRow, headerRow) {
			continue
		}
		values := columns(r.cells, a.FirstColumn, a.LastColumn+1)
		if !slices.ContainsFunc(values, func(v table.Value) bool { return !v.IsNull() }) {
			afterBlank = true
			continue
		}
		row := copyRecord(r, values, a.FirstColumn)
		row.afterBlank, afterBlank = afterBlank, row.filled == 0
		rows = append(rows, row)
		for _, cell := range row.cells {
			cells, size = cells+1, size+len(cell.text)
		}
	}
	return rows, nil
}

func copyRecord(r *record, values table.Row, first int) sampleRow {
	row := sampleRow{
		number: r.number, cells: make([]sampleCell, len(values)), fields: len(r.cells),
		malformed: len(r.faults) > 0, ending: r.ending,
	}
	for i, value := range values {
		cell := &row.cells[i]
		cell.text, cell.null = value.String(), value.IsNull()
		_, cell.quoted = slices.BinarySearch(r.quoted, first+i)
		if cell.class = classOf(value.Kind(), cell.text); cell.class != blank {
			row.filled++
		}
	}
	return row
}

func classOf(kind table.Kind, text string) class {
	text = strings.TrimSpace(text)
	digits := 0
	for _, r := range text {
		if unicode.IsLetter(r) && kind == table.KindText {
			if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
				return figure
			}
			return label
		}
		if unicode.IsDigit(r) {
			digits++
		}
	}
	switch {
	case text == "":
		return blank
	case digits == 0 && kind == table.KindText:
		return label
	case digits == 4 && len(text) == 4 && "1900" <= text && text < "2200",
		digits >= 4 && strings.ContainsAny(text[1:], "-/"):
		return period
	default:
		return figure
	}
}

func (r *sampleRow) classAt(column int) class {
	if column >= len(r.cells) {
		return blank
	}
	return r.cells[column].class
}

func (r *sampleRow) count(c class) (n int) {
	for _, cell := range r.cells {
		if cell.class == c {
			n++
		}
	}
	return n
}

// looksLikeHeadings reports a row of words, which may have a run of years or
// dates beside them.
func (r *sampleRow) looksLikeHeadings() bool {
	return r.count(label) > 0 && r.count(figure) == 0 && r.count(period) != 1
}

// wordsOverValues counts the columns in which r has words, and the rows below
// have figures or dates.
func (r *sampleRow) wordsOverValues(below []sampleRow) (n int) {
	for column, cell := range r.cells {
		if cell.class == label && holdsValues(below, column) {
			n++
		}
	}
	return n
}

// holdsValues allows a few words, such as n/a, among the values of a column.
func holdsValues(rows []sampleRow, column int) bool {
	var counts [figure + 1]int
	for i := range rows {
		counts[rows[i].classAt(column)]++
	}
	return counts[period]+counts[figure] > 2*counts[label]
}
