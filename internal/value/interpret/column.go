// Package interpret reads cells, as people and programs write them, as values
// of the kind that a column needs.
//
// Some text reads two ways: 1,234 and 03/04/2025. A [Column] never guesses. It
// learns the decimal mark and the order of dates from its other values, and
// when those seen so far do not tell, it returns [ErrLookAhead]. The caller
// then passes the rest of the values through Read, calls [Settle], and comes
// back to the value. If that still reads two ways, the error is an [AmbiguityError].
//
// The parsers are written by hand because those of strconv and time take one
// spelling at a time, and allocate for each that fails.
package interpret

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/decant-db/decant/internal/value/jsonstring"
	"github.com/decant-db/decant/table"
)

// Options settle in advance what a Column would have to learn.
type Options struct {
	// Decimal is the decimal mark, '.' or ',', or 0 to learn it.
	Decimal byte
	// Order is the order of the parts of a date, or 0 to learn it.
	Order Order
	// FullYears refuses a year of two digits.
	FullYears bool
	// Zone is where a time with no offset is, and where one with an offset is
	// read when the column keeps none. If it is nil, a column of instants gives
	// a time with no offset as a KindTimestamp, for the server to place.
	Zone *time.Location
	// JSONStrings makes text a string in a JSON column, not JSON to be parsed.
	JSONStrings bool
}

// ErrLookAhead means that the value reads two ways, and that a later one may
// tell which.
var ErrLookAhead = errors.New("the value reads two ways")

// ErrMismatch means that the value is nothing like the column's kind.
var ErrMismatch = errors.New("the value is of another type")

// An AmbiguityError is a fault of a whole column, not of one value: going on
// without that value would still risk misreading the others.
type AmbiguityError struct{ reason string }

func (e *AmbiguityError) Error() string { return e.reason }

func ambiguity(format string, args ...any) error {
	return &AmbiguityError{fmt.Sprintf(format, args...)}
}

// A Column reads the cells of one column. It is for one goroutine at a time.
type Column struct {
	kind        table.Kind
	jsonStrings bool
	settled     bool // every value has been seen
	numbers     numberStyle
	dates       dateStyle
	zone        zone
	buf         []byte
	narrowed    []byte
}

// NewColumn returns a Column that gives values of the kind.
func NewColumn(kind table.Kind, opts Options) *Column {
	c := &Column{kind: kind, jsonStrings: opts.JSONStrings, zone: zone{location: opts.Zone, day: math.MinInt64}}
	c.numbers.mark, c.numbers.given = opts.Decimal, opts.Decimal != 0
	c.dates.orders, c.dates.given = opts.Order, opts.Order != 0
	c.dates.fullYears = opts.FullYears
	if !c.dates.given {
		c.dates.orders = DMY | MDY | YMD
	}
	return c
}

// Kind returns the kind of the values that the Column gives.
func (c *Column) Kind() table.Kind { return c.kind }

// Learns reports whether the column's values can affect how others are read.
func (c *Column) Learns() bool {
	switch c.kind {
	case table.KindInt, table.KindDecimal, table.KindFloat32, table.KindFloat64:
		return !c.numbers.given
	case table.KindDate, table.KindTimestamp, table.KindTimestampTZ:
		return !c.dates.given
	default:
		return false
	}
}

// Settle tells the columns of one file that they have seen all their values.
//
// A value such as 1.234 is how programs write a fraction, so a column with
// nothing else takes it for one. That is unless commas are in the air: the
// caller says so, as for a file with semicolons, or another column has them.
func Settle(columns []*Column, commasLikely bool) {
	var points, commas bool
	for _, c := range columns {
		points = points || c.numbers.mark == '.'
		commas = commas || c.numbers.mark == ','
	}
	for _, c := range columns {
		c.settled = true
		c.numbers.plainIsPoint = !commas && (points || !commasLikely)
		c.numbers.pointsElsewhere = points
	}
}

// Warnings returns what was taken for granted in the values read so far.
func (c *Column) Warnings() []string {
	var warnings []string
	if c.numbers.assumed != "" && !c.numbers.pointsElsewhere {
		warnings = append(warnings, fmt.Sprintf(
			"%s was read as a fraction; if the point separates thousands, use --decimal ,", c.numbers.assumed))
	}
	if c.dates.shortYears {
		warnings = append(warnings, "two-digit years were read as 1970 to 2069")
	}
	if c.dates.shifted {
		warnings = append(warnings, fmt.Sprintf(
			"the column keeps no time zone, so times with an offset were converted to %s; --time-zone chooses another", c.zone.location))
	}
	return warnings
}

// Read returns v as a value of the column's kind, or NULL, valid until the next
// call. Blank text is NULL in any column but one of text. An error other than
// [ErrLookAhead] or an [*AmbiguityError] concerns v alone.
func (c *Column) Read(v table.Value) (table.Value, error) {
	switch kind := v.Kind(); {
	case kind == c.kind && kind != table.KindDecimal, kind == table.KindNull:
		return v, nil
	case kind != table.KindText:
		return c.convert(v)
	case c.kind == table.KindJSON && c.jsonStrings:
		c.buf, _ = jsonstring.Append(c.buf[:0], v.Bytes())
		return table.Borrow(table.KindJSON, c.buf), nil
	}

	text := trim(v.Bytes())
	if len(text) == 0 {
		return table.Null(), nil
	}
	switch c.kind {
	case table.KindInt, table.KindDecimal, table.KindFloat32, table.KindFloat64:
		return c.readNumber(narrow(&c.narrowed, text))
	case table.KindDate, table.KindTimestamp, table.KindTimestampTZ:
		return c.readMoment(narrow(&c.narrowed, text))
	case table.KindTimeOfDay:
		return readTime(narrow(&c.narrowed, text))
	case table.KindBool:
		return readBool(text)
	case table.KindUUID:
		return c.readUUID(text)
	case table.KindBytes:
		return c.readBytes(text)
	default:
		return readJSON(v.Bytes())
	}
}

// convert reads a value that has a type of its own.
func (c *Column) convert(v table.Value) (table.Value, error) {
	if c.kind == table.KindText || c.kind == table.KindJSON {
		return c.print(v), nil
	}
	switch v.Kind() {
	case table.KindInt, table.KindDecimal, table.KindFloat32, table.KindFloat64:
		return c.convertNumber(v)
	case table.KindDate, table.KindTimestamp, table.KindTimestampTZ:
		return c.convertMoment(v)
	default:
		return v, ErrMismatch
	}
}

// print gives any value as text, or as JSON.
func (c *Column) print(v table.Value) table.Value {
	switch v.Kind() {
	case table.KindBool:
		c.buf = append(c.buf[:0], "false"...)
		if v.Bool() {
			c.buf = append(c.buf[:0], "true"...)
		}
	default:
		c.buf = v.AppendTo(c.buf[:0])
	}
	if c.kind == table.KindJSON && !json.Valid(c.buf) {
		end := len(c.buf)
		c.buf, _ = jsonstring.Append(c.buf, c.buf)
		return table.Borrow(table.KindJSON, c.buf[end:])
	}
	return table.Borrow(c.kind, c.buf)
}
