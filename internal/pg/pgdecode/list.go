package pgdecode

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/table"
)

var (
	errDimensions = errors.New("an array of several dimensions")
	errBounds     = errors.New("an array whose subscripts do not start at 1")
)

// listOf describes the arrays of an element, as PostgreSQL prints them.
func listOf(element table.Column, delimiter byte) *table.List {
	return &table.List{Element: element, Split: splitter{element.Kind, delimiter}.split}
}

// A splitter takes apart the text of an array, such as {a,"b c",NULL}.
type splitter struct {
	kind      table.Kind
	delimiter byte
}

func (s splitter) split(text []byte, yield func(table.Value) error) error {
	switch {
	case bytes.HasPrefix(text, []byte("[")):
		return errBounds
	case bytes.HasPrefix(text, []byte("{{")):
		return errDimensions
	case len(text) < 2:
		return fmt.Errorf("the malformed array %q", text)
	}
	// Half of it is for an element without its escapes, and half for its bytes.
	scratch := bytepool.Get(2 * len(text))
	defer bytepool.Put(scratch)
	plain, binary := scratch[:0:len(text)], scratch[len(text):len(text)]

	for text = text[1 : len(text)-1]; len(text) > 0; {
		element, length, escaped := text, len(text), false
		quoted := text[0] == '"'
		if quoted {
			element, length, escaped = cutQuoted(text)
		} else if end := bytes.IndexByte(text, s.delimiter); end >= 0 {
			element, length = text[:end], end
		}
		if escaped {
			element = appendUnescaped(plain, element)
		}
		text = text[min(length+1, len(text)):]

		var v table.Value
		if quoted || string(element) != "NULL" {
			if v = parseElement(s.kind, element, binary); v.IsNull() {
				return fmt.Errorf("an array with the malformed %s %.40q", s.kind, element)
			}
		}
		if err := yield(v); err != nil {
			return err
		}
	}
	return nil
}

// parseElement returns the value that PostgreSQL prints as text, or NULL if
// there is none. Bytes are decoded into scratch.
func parseElement(kind table.Kind, text, scratch []byte) table.Value {
	var v table.Value
	var err error
	switch kind {
	case table.KindBool:
		v = table.Bool(string(text) == "t")
	case table.KindInt:
		var n int64
		n, err = strconv.ParseInt(string(text), 10, 64)
		v = table.Int(n)
	case table.KindFloat32:
		var f float64
		f, err = strconv.ParseFloat(string(text), 32)
		v = table.Float32(float32(f))
	case table.KindFloat64:
		var f float64
		f, err = strconv.ParseFloat(string(text), 64)
		v = table.Float64(f)
	case table.KindBytes:
		scratch, err = hex.AppendDecode(scratch, bytes.TrimPrefix(text, []byte(`\x`)))
		v = table.Borrow(kind, scratch)
	case table.KindUUID:
		v = parseUUID(text, scratch)
	case table.KindDate:
		v = parseDate(text)
	case table.KindTimeOfDay:
		v = parseTime(text)
	case table.KindTimestamp, table.KindTimestampTZ:
		v = parseTimestamp(text, kind == table.KindTimestampTZ)
	default:
		v = table.Borrow(kind, text)
	}
	if err != nil {
		return table.Null()
	}
	return v
}

func parseUUID(text, scratch []byte) table.Value {
	for len(text) > 0 {
		var digits []byte
		var err error
		digits, text, _ = bytes.Cut(text, []byte("-"))
		if scratch, err = hex.AppendDecode(scratch, digits); err != nil {
			return table.Null()
		}
	}
	if len(scratch) != 16 {
		return table.Null()
	}
	return table.Borrow(table.KindUUID, scratch)
}
