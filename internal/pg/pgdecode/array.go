package pgdecode

import (
	"bytes"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/table"
)

type appendValueFunc = func([]byte, table.Value) []byte

// An elementParser makes a value from the text of an array's element. The
// value need only have the same JSON as the element: a date can be text.
type elementParser func(text []byte) table.Value

// arrayRenderer returns a Column's AppendJSON for an array of a decoded type,
// and nil for any other type.
func arrayRenderer(oid uint32) func(dst, text []byte, appendValue appendValueFunc) []byte {
	var parse elementParser
	switch oid {
	case pgtype.BoolArrayOID:
		parse = func(text []byte) table.Value { return table.Bool(string(text) == "t") }
	case pgtype.Int2ArrayOID, pgtype.Int4ArrayOID, pgtype.Int8ArrayOID,
		pgtype.Float4ArrayOID, pgtype.Float8ArrayOID, pgtype.NumericArrayOID:
		parse = func(text []byte) table.Value { return table.Borrow(table.KindDecimal, text) }
	case pgtype.TextArrayOID, pgtype.VarcharArrayOID, pgtype.BPCharArrayOID, pgtype.NameArrayOID,
		pgtype.ByteaArrayOID, pgtype.UUIDArrayOID, pgtype.DateArrayOID, pgtype.TimeArrayOID:
		parse = func(text []byte) table.Value { return table.Borrow(table.KindText, text) }
	case pgtype.JSONArrayOID, pgtype.JSONBArrayOID:
		parse = func(text []byte) table.Value { return table.Borrow(table.KindJSON, text) }
	case pgtype.TimestampArrayOID, pgtype.TimestamptzArrayOID:
		parse = func(text []byte) table.Value {
			if v := parseTimestamp(text, oid == pgtype.TimestamptzArrayOID); !v.IsNull() {
				return v
			}
			return table.Borrow(table.KindText, text)
		}
	default:
		return nil
	}
	return parse.appendArray
}

// appendArray renders an array as PostgreSQL prints it, such as
// [0:1]={a,"b c"}. As in to_json, the bounds are dropped.
func (parse elementParser) appendArray(dst, text []byte, appendValue appendValueFunc) []byte {
	text = text[max(bytes.IndexByte(text, '{'), 0):]
	for len(text) > 0 {
		length := 1
		switch text[0] {
		case '{':
			dst = append(dst, '[')
		case '}':
			dst = append(dst, ']')
		case ',':
			dst = append(dst, ',')
		case '"':
			dst, length = parse.appendQuoted(dst, text, appendValue)
		default:
			for length < len(text) && text[length] != ',' && text[length] != '}' {
				length++
			}
			if string(text[:length]) == "NULL" {
				dst = appendValue(dst, table.Null())
			} else {
				dst = appendValue(dst, parse(text[:length]))
			}
		}
		text = text[length:]
	}
	return dst
}

// appendQuoted renders the quoted element at the start of text, and returns
// its length with the quotes.
func (parse elementParser) appendQuoted(dst, text []byte, appendValue appendValueFunc) (out []byte, length int) {
	element, length, escaped := cutQuoted(text)
	if !escaped {
		return appendValue(dst, parse(element)), length
	}
	plain := appendUnescaped(bytepool.Get(len(element))[:0], element)
	dst = appendValue(dst, parse(plain))
	bytepool.Put(plain)
	return dst, length
}

// cutQuoted returns what is between the quotes at the start of text, its length
// with them, and whether it holds a backslash.
func cutQuoted(text []byte) (element []byte, length int, escaped bool) {
	end := 1
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' && end+1 < len(text) {
			end, escaped = end+1, true
		}
	}
	return text[1:end], min(end+1, len(text)), escaped
}

func appendUnescaped(dst, element []byte) []byte {
	for i := 0; i < len(element); i++ {
		if element[i] == '\\' && i+1 < len(element) {
			i++
		}
		dst = append(dst, element[i])
	}
	return dst
}
