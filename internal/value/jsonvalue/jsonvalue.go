// Package jsonvalue writes a value as JSON, as PostgreSQL's to_json does.
package jsonvalue

import (
	"math"
	"strconv"

	"github.com/decant-db/decant/internal/sys/byteset"
	"github.com/decant-db/decant/internal/value/calendar"
	"github.com/decant-db/decant/internal/value/decimal"
	"github.com/decant-db/decant/internal/value/jsonstring"
	"github.com/decant-db/decant/table"
)

// A double holds every integer up to maxSafeInt, and tells it from the next.
const (
	maxSafeInt    = 1<<53 - 1
	maxSafeDigits = "9007199254740991"
)

var lineBreaks = byteset.Of(func(c byte) bool { return c == '\n' || c == '\r' })

// An Appender appends values. Its zero value is ready to use.
type Appender struct {
	// QuoteLargeInts writes an integer beyond ±(2⁵³−1) as a string.
	QuoteLargeInts bool
	// Repaired counts the strings in which bytes that are not UTF-8 became U+FFFD.
	Repaired int64
}

// Append appends v, on one line.
func (a *Appender) Append(dst []byte, v table.Value) []byte {
	switch v.Kind() {
	case table.KindNull:
		return append(dst, "null"...)
	case table.KindText:
		return a.appendString(dst, v.Bytes())
	case table.KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case table.KindInt:
		if n := v.Int(); !a.QuoteLargeInts || -maxSafeInt <= n && n <= maxSafeInt {
			return strconv.AppendInt(dst, n, 10)
		}
	case table.KindFloat32, table.KindFloat64:
		if f := v.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return v.AppendTo(dst)
		}
	case table.KindDecimal:
		return a.appendDecimal(dst, v.Bytes())
	case table.KindBytes:
		return append(v.AppendTo(append(dst, `"\`...)), '"') // doubles the backslash of \x
	case table.KindJSON:
		return appendOnOneLine(dst, v.Bytes())
	case table.KindTimestamp:
		if v.Infinity() == 0 {
			return append(calendar.ISO().AppendTimestamp(append(dst, '"'), v.Micros()), '"')
		}
	case table.KindTimestampTZ:
		if v.Infinity() == 0 {
			return append(calendar.ISO().AppendInstant(append(dst, '"'), v.Micros(), v.Offset()), '"')
		}
	default:
	}
	return append(v.AppendTo(append(dst, '"')), '"') // text of a form that needs no escape
}

func (a *Appender) appendDecimal(dst, text []byte) []byte {
	number, ok := decimal.Split(text)
	if !ok || a.QuoteLargeInts && isLargeInt(&number) {
		return a.appendString(dst, text)
	}
	return append(dst, text...)
}

func isLargeInt(n *decimal.Parts) bool {
	if len(n.Fraction) > 0 || len(n.Exponent) > 0 || len(n.Whole) < len(maxSafeDigits) {
		return false
	}
	return len(n.Whole) > len(maxSafeDigits) || string(n.Whole) > maxSafeDigits
}

// appendOnOneLine relies on valid JSON having line breaks only between tokens.
func appendOnOneLine(dst, text []byte) []byte {
	for {
		n := lineBreaks.Span(text)
		if dst = append(dst, text[:n]...); n == len(text) {
			return dst
		}
		dst, text = append(dst, ' '), text[n+1:]
	}
}

func (a *Appender) appendString(dst, text []byte) []byte {
	dst, repaired := jsonstring.Append(dst, text)
	if repaired {
		a.Repaired++
	}
	return dst
}
