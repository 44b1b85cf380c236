package parquet

import (
	"fmt"
	"math"
	"unicode/utf8"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/decant-db/decant/internal/value/calendar"
	"github.com/decant-db/decant/table"
)

// Parquet counts from 1970, and a table.Value from 2000.
const (
	epochMicros = calendar.UnixSeconds * calendar.Second
	epochDays   = epochMicros / calendar.Day
)

// A convertFunc returns what Parquet stores for a value that is not NULL. Its
// error wraps ErrCannotHold.
type convertFunc func(*converter, table.Value) (parquetgo.Value, error)

// A converter holds what the conversions of one batch share.
type converter struct {
	// bytes are those of the batch's values, since a row is only borrowed. When
	// the slice grows, the earlier values go on pointing to the old array.
	bytes []byte
	notes table.Notes
}

// keep returns a copy of b that lasts as long as the batch.
func (c *converter) keep(b []byte) []byte {
	start := len(c.bytes)
	c.bytes = append(c.bytes, b...)
	return c.bytes[start:]
}

func convertBool(_ *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.BooleanValue(v.Bool()), nil
}

func convertInt64(_ *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.Int64Value(v.Int()), nil
}

// A narrowInt is the width in bits of an integer that is stored in 32.
type narrowInt int

func (bits narrowInt) convert(_ *converter, v table.Value) (parquetgo.Value, error) {
	n := v.Int()
	if limit := int64(1) << (bits - 1); n < -limit || n >= limit {
		return parquetgo.Value{}, fmt.Errorf("%w %d in an integer of %d bits", ErrCannotHold, n, bits)
	}
	return parquetgo.Int32Value(int32(n)), nil
}

func convertFloat32(_ *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.FloatValue(float32(v.Float())), nil
}

func convertFloat64(_ *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.DoubleValue(v.Float()), nil
}

func convertBytes(c *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.ByteArrayValue(c.keep(v.Bytes())), nil
}

func convertUUID(c *converter, v table.Value) (parquetgo.Value, error) {
	return parquetgo.FixedLenByteArrayValue(c.keep(v.Bytes())), nil
}

// convertText takes a value of any kind. It repairs text that is not UTF-8, for
// which readers refuse the whole file.
func convertText(c *converter, v table.Value) (parquetgo.Value, error) {
	start := len(c.bytes)
	c.bytes = v.AppendTo(c.bytes)
	if text := c.bytes[start:]; !utf8.Valid(text) {
		c.notes.Repaired++
		start = len(c.bytes)
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			c.bytes, text = utf8.AppendRune(c.bytes, r), text[size:]
		}
	}
	return parquetgo.ByteArrayValue(c.bytes[start:]), nil
}

func convertDate(_ *converter, v table.Value) (parquetgo.Value, error) {
	if v.Infinity() != 0 || v.Days() >= math.MaxInt32-epochDays {
		return parquetgo.Value{}, fmt.Errorf("%w the date %s", ErrCannotHold, v)
	}
	return parquetgo.Int32Value(v.Days() + epochDays), nil
}

func convertTime(_ *converter, v table.Value) (parquetgo.Value, error) {
	if v.Micros() == calendar.Day { // readers fail on it, or take it for 00:00
		return parquetgo.Value{}, fmt.Errorf("%w the time %s", ErrCannotHold, v)
	}
	return parquetgo.Int64Value(v.Micros()), nil
}

func convertTimestamp(_ *converter, v table.Value) (parquetgo.Value, error) {
	if v.Infinity() != 0 || v.Micros() >= math.MaxInt64-epochMicros {
		return parquetgo.Value{}, fmt.Errorf("%w the timestamp %s", ErrCannotHold, v)
	}
	return parquetgo.Int64Value(v.Micros() + epochMicros), nil
}
