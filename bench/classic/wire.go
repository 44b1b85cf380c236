package classic

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/internal/pg/pgdecode"
)

// rowValues is how many values are decoded in one operation.
const rowValues = 100

// postgresEpoch is 2000-01-01, from which PostgreSQL counts, in Unix microseconds.
const postgresEpoch = 946_684_800_000_000

// A wireValue is one value in both of PostgreSQL's wire formats.
type wireValue struct {
	oid          uint32
	text, binary []byte
	want         int64

	// fromText and fromBinary decode a row by hand, and return its sum.
	fromText   func(row [][]byte) (int64, error)
	fromBinary func(row [][]byte) (int64, error)
}

func (v wireValue) compare(b *harness.Bench, title, published string) error {
	decoder := pgdecode.New(slices.Repeat([]pgconn.FieldDescription{{DataTypeOID: v.oid}}, rowValues), time.UTC)
	fromDecoder := func(raw [][]byte) (sum int64, err error) {
		row, err := decoder.Decode(raw)
		for _, value := range row {
			if v.oid == pgtype.Int4OID {
				sum += value.Int()
			} else {
				sum += value.Micros()
			}
		}
		return sum, err
	}
	side := func(name string, value []byte, decode func([][]byte) (int64, error)) harness.Side {
		row := slices.Repeat([][]byte{value}, rowValues)
		return repeat(name, func() error {
			sum, err := decode(row)
			if sum != rowValues*v.want {
				return errors.Join(err, fmt.Errorf("got %d, want %d", sum/rowValues, v.want))
			}
			return err
		}, nil)
	}
	return b.Compare(harness.Comparison{
		Title: title,
		Note: "A row of 100 values is decoded. Published: binary is " + published + " as fast. decant's decoder " +
			"learns the types at run time, and checks each value for NULL and for its length.",
		Sides: []harness.Side{
			side("text, with the standard library", v.text, v.fromText),
			side("binary, by hand", v.binary, v.fromBinary),
			side("binary, with decant's decoder", v.binary, fromDecoder),
		},
		PerOp: true,
	})
}

func compareInt32(b *harness.Bench) error {
	const n = 12_345_678
	return wireValue{
		oid: pgtype.Int4OID, text: strconv.AppendInt(nil, n, 10), binary: binary.BigEndian.AppendUint32(nil, n), want: n,
		fromText: func(row [][]byte) (sum int64, err error) {
			for _, text := range row {
				n, err := strconv.ParseInt(string(text), 10, 32)
				if err != nil {
					return 0, err
				}
				sum += n
			}
			return sum, nil
		},
		fromBinary: func(row [][]byte) (sum int64, err error) {
			for _, raw := range row {
				sum += int64(int32(binary.BigEndian.Uint32(raw)))
			}
			return sum, nil
		},
	}.compare(b, "An int32 from text or binary", "18×")
}

func compareTimestamp(b *harness.Bench) error {
	const layout = "2006-01-02 15:04:05.999999"
	moment := time.Date(2024, time.February, 29, 13, 14, 15, 123_456_000, time.UTC)
	micros := moment.UnixMicro() - postgresEpoch
	return wireValue{
		oid: pgtype.TimestampOID, text: moment.AppendFormat(nil, layout),
		binary: binary.BigEndian.AppendUint64(nil, uint64(micros)), want: micros,
		fromText: func(row [][]byte) (sum int64, err error) {
			for _, text := range row {
				t, err := time.Parse(layout, string(text))
				if err != nil {
					return 0, err
				}
				sum += t.UnixMicro() - postgresEpoch
			}
			return sum, nil
		},
		fromBinary: func(row [][]byte) (sum int64, err error) {
			for _, raw := range row {
				t := time.UnixMicro(int64(binary.BigEndian.Uint64(raw)) + postgresEpoch)
				sum += t.UnixMicro() - postgresEpoch
			}
			return sum, nil
		},
	}.compare(b, "A timestamp from text or binary", "50×")
}
