package totals

import (
	"math"
	"slices"

	"github.com/decant-db/decant/internal/read/header"
)

// A Column says what the first rows hold in one column.
type Column struct {
	amounts      bool // its values are mostly numbers that may be added up
	mostlyFilled bool
}

// minSerials is how many rows must count 1, 2, 3 for a column to be one of ids.
const minSerials = 20

// Describe says what a sample of a table's rows holds in the columns from:to.
func Describe(rows []header.Row, from, to int) []Column {
	if to-from > 1 { // a row of one cell may be a note
		rows = slices.DeleteFunc(slices.Clone(rows), func(r header.Row) bool { return r.Filled < 2 })
	}
	columns := make([]Column, to-from)
	for i := range columns {
		var filled, amounts, serials int
		var last amount
		for _, row := range rows {
			if row.ClassAt(from+i) == header.Blank {
				continue
			}
			filled++
			if a, ok := parseAmount([]byte(row.Cells[from+i].Text), false); ok {
				if amounts == 0 || a.value == last.value+1 {
					serials++
				}
				amounts, last = amounts+1, a
			}
		}
		isID := serials >= minSerials && serials == len(rows)
		columns[i] = Column{amounts: amounts > 0 && 2*amounts >= filled && !isID, mostlyFilled: 2*filled > len(rows)}
	}
	return columns
}

// An account adds up one column of amounts.
type account struct {
	index int
	all   sum // of the rows above the current one, totals included
	// counts reports that each amount so far is one more than the last.
	counts bool
	last   float64

	// These are of the current row.
	amount  amount
	present bool
}

// tolerance allows for the error of floats, and for a total that is rounded to cents.
func (c *account) tolerance() float64 {
	slack := 1e-12*math.Abs(c.all.value) + 1e-9
	if c.amount.decimals >= 2 {
		slack += 0.5 / math.Pow10(c.amount.decimals)
	}
	return slack
}
