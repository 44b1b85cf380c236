package grid

import (
	"bytes"
	"strconv"

	"github.com/decant-db/decant/internal/read/scan"
)

// An Area is a block of cells. Rows count from 1 and columns from 0.
type Area struct {
	FirstRow, LastRow       int64
	FirstColumn, LastColumn int
}

// String returns the area as in "A2:B3".
func (a Area) String() string {
	return CellName(a.FirstRow, a.FirstColumn) + ":" + CellName(a.LastRow, a.LastColumn)
}

// A Table is a block that a workbook declares to be one, with a header in its first row.
type Table struct {
	Area
	// HasTotals says that its last row is one of totals.
	HasTotals bool
}

// ColumnName returns the letters of a column, which counts from 0.
func ColumnName(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return ColumnName(column/26-1) + ColumnName(column%26)
}

// CellName returns a reference such as "C7".
func CellName(row int64, column int) string { return ColumnName(column) + strconv.FormatInt(row, 10) }

// ParseCell reads a reference such as "C7", "C" or "7". A part that is absent
// gives row 0 or column -1.
func ParseCell(ref []byte) (row int64, column int, ok bool) {
	column, letters := LeadingColumn(ref)
	n, digits := LeadingInt(ref[letters:])
	return int64(n), column, letters+digits == len(ref) && column < scan.MaxColumns && (digits == 0 || n > 0)
}

// ParseArea reads a block such as "A2:B3", which has all four edges.
func ParseArea(ref []byte) (a Area, ok bool) {
	from, to, _ := bytes.Cut(ref, []byte(":"))
	var fromOK, toOK bool
	a.FirstRow, a.FirstColumn, fromOK = ParseCell(from)
	a.LastRow, a.LastColumn, toOK = ParseCell(to)
	return a, fromOK && toOK && 0 < a.FirstRow && a.FirstRow <= a.LastRow && 0 <= a.FirstColumn && a.FirstColumn <= a.LastColumn
}

// LeadingColumn reads up to three letters of either case.
func LeadingColumn(text []byte) (column, size int) {
	for ; size < min(len(text), 3) && (text[size]|0x20)-'a' < 26; size++ {
		column = column*26 + int((text[size]|0x20)-'a') + 1
	}
	return column - 1, size
}

// LeadingInt reads up to nine digits.
func LeadingInt(text []byte) (n, size int) {
	for ; size < min(len(text), 9) && text[size]-'0' <= 9; size++ {
		n = n*10 + int(text[size]-'0')
	}
	return n, size
}
