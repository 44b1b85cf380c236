package pgdecode

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/value/calendar"
	"github.com/decant-db/decant/table"
)

// A codec reads the values of one type.
type codec struct {
	// decode returns NULL for a malformed value.
	decode func(d *Decoder, src []byte) table.Value
	size   int // of every value, or 0 if it varies
	kind   table.Kind
	asText bool
}

func codecFor(oid uint32) codec {
	switch oid {
	case pgtype.BoolOID:
		return codec{kind: table.KindBool, size: 1, decode: decodeBool}
	case pgtype.Int2OID:
		return codec{kind: table.KindInt, size: 2, decode: decodeInt2}
	case pgtype.Int4OID:
		return codec{kind: table.KindInt, size: 4, decode: decodeInt4}
	case pgtype.Int8OID:
		return codec{kind: table.KindInt, size: 8, decode: decodeInt8}
	case pgtype.Float4OID:
		return codec{kind: table.KindFloat32, size: 4, decode: decodeFloat4}
	case pgtype.Float8OID:
		return codec{kind: table.KindFloat64, size: 8, decode: decodeFloat8}
	case pgtype.NumericOID:
		return codec{kind: table.KindDecimal, decode: decodeNumeric}
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID:
		return codec{kind: table.KindText, decode: decodeText}
	case pgtype.ByteaOID:
		return codec{kind: table.KindBytes, decode: decodeBytea}
	case pgtype.UUIDOID:
		return codec{kind: table.KindUUID, size: 16, decode: decodeUUID}
	case pgtype.DateOID:
		return codec{kind: table.KindDate, size: 4, decode: decodeDate}
	case pgtype.TimeOID:
		return codec{kind: table.KindTimeOfDay, size: 8, decode: decodeTime}
	case pgtype.TimestampOID:
		return codec{kind: table.KindTimestamp, size: 8, decode: decodeTimestamp}
	case pgtype.TimestamptzOID:
		return codec{kind: table.KindTimestampTZ, size: 8, decode: decodeInstant}
	case pgtype.JSONOID:
		return codec{kind: table.KindJSON, decode: decodeJSON}
	case pgtype.JSONBOID:
		return codec{kind: table.KindJSON, decode: decodeJSONB}
	default:
		return codec{kind: table.KindText, decode: decodeText, asText: true}
	}
}

func int16At(src []byte) int16 { return int16(binary.BigEndian.Uint16(src)) }
func int32At(src []byte) int32 { return int32(binary.BigEndian.Uint32(src)) }
func int64At(src []byte) int64 { return int64(binary.BigEndian.Uint64(src)) }

func decodeBool(_ *Decoder, src []byte) table.Value  { return table.Bool(src[0] != 0) }
func decodeInt2(_ *Decoder, src []byte) table.Value  { return table.Int(int64(int16At(src))) }
func decodeInt4(_ *Decoder, src []byte) table.Value  { return table.Int(int64(int32At(src))) }
func decodeInt8(_ *Decoder, src []byte) table.Value  { return table.Int(int64At(src)) }
func decodeText(_ *Decoder, src []byte) table.Value  { return table.Borrow(table.KindText, src) }
func decodeBytea(_ *Decoder, src []byte) table.Value { return table.Borrow(table.KindBytes, src) }
func decodeUUID(_ *Decoder, src []byte) table.Value  { return table.Borrow(table.KindUUID, src) }
func decodeJSON(_ *Decoder, src []byte) table.Value  { return table.Borrow(table.KindJSON, src) }
func decodeDate(_ *Decoder, src []byte) table.Value  { return table.DateFromDays(int32At(src)) }

func decodeFloat4(_ *Decoder, src []byte) table.Value {
	return table.Float32(math.Float32frombits(binary.BigEndian.Uint32(src)))
}

func decodeFloat8(_ *Decoder, src []byte) table.Value {
	return table.Float64(math.Float64frombits(binary.BigEndian.Uint64(src)))
}

func decodeNumeric(d *Decoder, src []byte) table.Value {
	start := len(d.scratch)
	var ok bool
	if d.scratch, ok = AppendNumeric(d.scratch, src); !ok {
		return table.Null()
	}
	return table.Borrow(table.KindDecimal, d.scratch[start:])
}

func decodeJSONB(_ *Decoder, src []byte) table.Value {
	const version = 1
	if len(src) == 0 || src[0] != version {
		return table.Null()
	}
	return table.Borrow(table.KindJSON, src[1:])
}

func decodeTime(_ *Decoder, src []byte) table.Value {
	micros := int64At(src)
	if micros < 0 || micros > calendar.Day {
		return table.Null()
	}
	return table.TimeOfDay(time.Duration(micros) * time.Microsecond)
}

func decodeTimestamp(_ *Decoder, src []byte) table.Value {
	return table.TimestampFromMicros(int64At(src))
}

func decodeInstant(d *Decoder, src []byte) table.Value {
	micros := int64At(src)
	return table.TimestampTZFromMicros(micros, d.zone.offsetAt(micros))
}

func decodeInstantText(_ *Decoder, src []byte) table.Value { return parseTimestamp(src, true) }
