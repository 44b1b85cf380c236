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

// A convertFunc sets what Parquet stores for a value that is not NULL. Its error
// wraps ErrCannotHold. The library's Value does not fit in registers, so returning
// one would cost more than the conversion.
type convertFunc func(*converter, table.Value, *parquetgo.Value) error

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

func convertBool(_ *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.BooleanValue(v.Bool())
	return nil
}

func convertInt64(_ *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.Int64Value(v.Int())
	return nil
}

// A narrowInt is the width in bits of an integer that is stored in 32.
type narrowInt int

func (bits narrowInt) convert(_ *converter, v table.Value, out *parquetgo.Value) error {
	n := v.Int()
	if limit := int64(1) << (bits - 1); n < -limit || n >= limit {
		return fmt.Errorf("%w %d in an integer of %d bits", ErrCannotHold, n, bits)
	}
	*out = parquetgo.Int32Value(int32(n))
	return nil
}

func convertFloat32(_ *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.FloatValue(float32(v.Float()))
	return nil
}

func convertFloat64(_ *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.DoubleValue(v.Float())
	return nil
}

func convertBytes(c *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.ByteArrayValue(c.keep(v.Bytes()))
	return nil
}

func convertUUID(c *converter, v table.Value, out *parquetgo.Value) error {
	*out = parquetgo.FixedLenByteArrayValue(c.keep(v.Bytes()))
	return nil
}

// convertText takes a value of any kind. It repairs text that is not UTF-8, for
// which readers refuse the whole file.
func convertText(c *converter, v table.Value, out *parquetgo.Value) error {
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
	*out = parquetgo.ByteArrayValue(c.bytes[start:])
	return nil
}

func convertDate(_ *converter, v table.Value, out *parquetgo.Value) error {
	if v.Infinity() != 0 || v.Days() >= math.MaxInt32-epochDays {
		return fmt.Errorf("%w the date %s", ErrCannotHold, v)
	}
	*out = parquetgo.Int32Value(v.Days() + epochDays)
	return nil
}

func convertTime(_ *converter, v table.Value, out *parquetgo.Value) error {
	if v.Micros() == calendar.Day { // readers fail on it, or take it for 00:00
		return fmt.Errorf("%w the time %s", ErrCannotHold, v)
	}
	*out = parquetgo.Int64Value(v.Micros())
	return nil
}

func convertTimestamp(_ *converter, v table.Value, out *parquetgo.Value) error {
	if v.Infinity() != 0 || v.Micros() >= math.MaxInt64-epochMicros {
		return fmt.Errorf("%w the timestamp %s", ErrCannotHold, v)
	}
	*out = parquetgo.Int64Value(v.Micros() + epochMicros)
	return nil
}
