package workbook

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/table"
)

// A cellKind is a cell's t attribute.
type cellKind uint8

const (
	numberCell cellKind = iota
	sharedCell
	inlineCell
	stringCell // the result of a formula, as a rule
	boolCell
	errorCell
	isoCell
)

func kindOf(attribute []byte) cellKind {
	switch string(attribute) {
	case "", "n":
		return numberCell
	case "s":
		return sharedCell
	case "inlineStr":
		return inlineCell
	case "b":
		return boolCell
	case "e":
		return errorCell
	case "d":
		return isoCell
	default:
		return stringCell
	}
}

func (r *Rows) value(c *cell) (table.Value, error) {
	content := c.content
	isText := c.kind == inlineCell || c.kind == stringCell
	if !isText {
		content = bytes.TrimSpace(content)
	}
	if len(content) == 0 {
		if c.formula && (!isText || !c.present) && len(r.row.Uncomputed) < scan.MaxColumns {
			r.row.Uncomputed = append(r.row.Uncomputed, r.column)
		}
		// A formula gives "" in order to look blank.
		if c.formula || !isText || !c.present {
			return table.Null(), nil
		}
	}
	switch c.kind {
	case sharedCell:
		index, size := leadingInt(content)
		if size != len(content) || index >= len(r.book.shared.spans) {
			return table.Null(), fmt.Errorf("there is no shared string %.20q", content)
		}
		text := r.book.shared.at(index)
		r.shared += len(text)
		return table.Borrow(table.KindText, text), nil
	case numberCell:
		if value, ok := r.number(content, c.style); ok {
			return value, nil
		}
	case boolCell:
		if b, err := strconv.ParseBool(string(content)); err == nil {
			return table.Bool(b), nil
		}
	case isoCell:
		if value, ok := parseISO(content); ok {
			return value, nil
		}
	case errorCell:
		r.fault("the cell holds a spreadsheet error; correct it, or name it with --null")
	}
	// What is not of the kind that it claims is text, as the file has it.
	if !utf8.Valid(content) {
		return table.Null(), scan.ErrNotUTF8
	}
	return table.Borrow(table.KindText, content), nil
}

func (r *Rows) fault(reason string) {
	r.row.Faults = append(r.row.Faults, scan.Fault{Column: r.column, Reason: reason})
}

// precision is the count of significant digits that a spreadsheet keeps. Those
// after it are noise from binary fractions.
const precision = 15

func (r *Rows) number(text []byte, style int) (table.Value, bool) {
	var format numberFormat
	if style < len(r.book.styles) {
		format = r.book.styles[style]
	}
	class := format.class
	if class == asNumber {
		if digits, ok := plainDecimal(text); ok {
			return r.padded(digits, int(format.digits)), true
		}
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return table.Null(), false
	}
	if class != asNumber {
		if value, ok := r.serial(f, class); ok {
			return value, true
		}
		r.fault("the cell is formatted as a date, but its number is no day in the calendar; correct it, or change its format")
	}
	start := len(r.text)
	r.text = appendRounded(r.text, f)
	return table.Borrow(table.KindDecimal, r.text[start:]), true
}

// padded gives a whole number the zeros that its format puts before it. They make
// it a code, such as a postal one, and so text.
func (r *Rows) padded(number []byte, width int) table.Value {
	if len(number) >= width || bytes.ContainsAny(number, "-.") {
		return table.Borrow(table.KindDecimal, number)
	}
	start := len(r.text)
	for range width - len(number) {
		r.text = append(r.text, '0')
	}
	r.text = append(r.text, number...)
	return table.Borrow(table.KindText, r.text[start:])
}

// plainDecimal accepts an integer of any length, and a fraction that needs no
// rounding, less its trailing zeros.
func plainDecimal(text []byte) ([]byte, bool) {
	digits, _ := cut(text, "-")
	point := -1
	for i, c := range digits {
		if c == '.' && point < 0 {
			point = i
		} else if c-'0' > 9 {
			return nil, false
		}
	}
	switch {
	case len(digits) == 0 || point == 0 || len(digits) > 1 && digits[0] == '0' && point != 1:
		return nil, false
	case point < 0:
		return text, true
	default:
		return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte(".")), len(digits) <= precision+1
	}
}

// appendRounded appends f to a spreadsheet's precision, with no exponent.
func appendRounded(dst []byte, f float64) []byte {
	var buf [32]byte
	// Only the few largest floats round to a number that is out of range.
	if rounded, err := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], f, 'e', precision-1, 64)), 64); err == nil {
		f = rounded
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
