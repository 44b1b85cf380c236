package interpret

import (
	"encoding/json"
	"math"
	"time"

	"github.com/decant-db/decant/internal/diag"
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

// A Column reads the cells of one column. It is for one goroutine at a time.
type Column struct {
	kind        table.Kind
	jsonStrings bool
	settled     bool // every value has been seen
	numbers     numberStyle
	dates       dateStyle
	zone        zone
	buf         []byte // holds the value that Read returns
	narrowed    []byte // holds text whose full-width forms were replaced
}

// NewColumn returns a Column that gives values of the kind.
func NewColumn(kind table.Kind, opts Options) *Column {
	c := &Column{kind: kind, jsonStrings: opts.JSONStrings, zone: zone{location: opts.Zone, day: math.MinInt64}}
	c.numbers.mark, c.numbers.given = opts.Decimal, opts.Decimal != 0
	c.dates.orders, c.dates.given = opts.Order, opts.Order != 0
	c.numbers.convention, c.dates.convention = decimalMark, dateOrder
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
// A column whose only fractions are like 1.234 then reads the point as a decimal
// point, unless another column has decimal commas, as in 2,5. It also does not
// if commasLikely is set, as for a file with semicolons, and no column has a
// decimal point.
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

// Warnings returns what was assumed, or is in doubt, in the values read so far.
// The caller adds the column's heading.
func (c *Column) Warnings() []diag.Warning {
	var warnings []diag.Warning
	if c.numbers.assumed != "" && !c.numbers.pointsElsewhere {
		warnings = append(warnings, codePointAssumed.Warnf(
			"%s was read as a fraction; if the point separates thousands, use `Decimal: ','`", c.numbers.assumed))
	}
	if c.dates.shortYears {
		warnings = append(warnings, codeCenturyAssumed.Warnf("two-digit years were read as 1970 to 2069"))
	}
	if c.dates.shifted {
		warnings = append(warnings, codeOffsetConverted.Warnf(
			"the column keeps no time zone, so times with an offset were converted to %s; `TimeZone` chooses another", c.zone.location))
	}
	return warnings
}

// Read returns v as a value of the column's kind, or NULL, valid until the next
// call. Blank text is NULL in any column but one of text. An error other than
// [ErrUndecided] or an [*AmbiguityError] concerns v alone.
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
		return c.readDateTime(narrow(&c.narrowed, text))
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
		return c.convertDateTime(v)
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
