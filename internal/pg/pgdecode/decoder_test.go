package pgdecode_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/pg/pgdecode"
	"github.com/decant-db/decant/table"
)

// Right values are tested against the server, in package decant. These tests
// are for what no sound server sends.

func decoderOf(oid uint32, modifier int32) *pgdecode.Decoder {
	return pgdecode.New([]pgconn.FieldDescription{{Name: "c", DataTypeOID: oid, TypeModifier: modifier}}, nil)
}

func TestAMalformedValueIsAnErrorThatNamesItsColumn(t *testing.T) {
	for oid, raw := range map[uint32]string{
		pgtype.Int4OID:        "\x00\x01",
		pgtype.UUIDOID:        "",
		pgtype.JSONBOID:       "\x02{}",
		pgtype.TimeOID:        "\xff\xff\xff\xff\xff\xff\xff\xff",
		pgtype.NumericOID:     "\x00\x02\x00\x00\x00\x00\x00\x00\x00\x01",
		pgtype.TimestamptzOID: "01.07.2024 08:30:00 JST",
	} {
		if _, err := decoderOf(oid, -1).Decode([][]byte{[]byte(raw)}); err == nil || !strings.Contains(err.Error(), `column "c"`) {
			t.Errorf("type %d: %v", oid, err)
		}
	}
}

func TestANumericsDeclaredDigitsReachTheColumn(t *testing.T) {
	for modifier, want := range map[int32][2]int{-1: {0, 0}, 12<<16 | 2 + 4: {12, 2}, 5<<16 | 0x7fe + 4: {5, -2}} {
		if c := decoderOf(pgtype.NumericOID, modifier).Columns[0]; [2]int{c.Precision, c.Scale} != want {
			t.Errorf("modifier %#x gave (%d, %d), want %v", modifier, c.Precision, c.Scale, want)
		}
	}
}

func FuzzDecodeGivesTheColumnsKindOrAnError(f *testing.F) {
	f.Add([]byte("\x00\x02\x00\x00\x40\x00\x00\x04\x00\x0c\x0d\x48"))
	f.Add([]byte("0044-03-15 12:00:00.5+00:19:32 BC"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, oid := range []uint32{pgtype.NumericOID, pgtype.TimestamptzOID, pgtype.TimestampOID, pgtype.DateOID, pgtype.TimeOID, pgtype.JSONBOID} {
			d := decoderOf(oid, -1)
			if row, err := d.Decode([][]byte{append([]byte{}, raw...)}); err == nil {
				if _ = row[0].String(); row[0].Kind() != d.Columns[0].Kind {
					t.Errorf("type %d gave a %s", oid, row[0].Kind())
				}
			}
		}
	})
}

func FuzzArraysAgreeWithPgx(f *testing.F) {
	f.Add("a", `b "c\`, "NULL")
	f.Add("", "{,}", " ")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		render := decoderOf(pgtype.TextArrayOID, -1).Columns[0].AppendJSON
		quote := func(dst []byte, v table.Value) []byte {
			quoted, _ := json.Marshal(v.String())
			return append(dst, quoted...)
		}
		render(nil, []byte(a), quote) // whatever the text, it must end

		text, err := pgtype.NewMap().Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, []string{a, b, c}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if want, _ := json.Marshal([]string{a, b, c}); string(render(nil, text, quote)) != string(want) {
			t.Errorf("%s gave %s, want %s", text, render(nil, text, quote), want)
		}
	})
}
