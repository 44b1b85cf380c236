package pgrows_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

type (
	namedString string
	namedInt    int16
	namedBytes  []byte
	namedUUID   [16]byte
	// shoutingString and reversedUUID show whether their Scan was passed over.
	shoutingString string
	reversedUUID   [16]byte
)

func (s *shoutingString) Scan(src any) error {
	*s = shoutingString(strings.ToUpper(fmt.Sprint(src)))
	return nil
}

func (u *reversedUUID) Scan(src any) error {
	var id uuid.UUID
	err := id.Scan(src)
	slices.Reverse(id[:])
	*u = reversedUUID(id)
	return err
}

// seededLiterals returns, for each of several types, the text of its edge
// values and of some random ones.
func seededLiterals() map[string][]string {
	r := rand.New(rand.NewPCG(4, 2024))
	integer := func(bits int) func() string {
		return func() string { return strconv.FormatInt(int64(r.Uint64())>>(64-bits+r.IntN(bits)), 10) }
	}
	float := func() string { return fmt.Sprint(r.NormFloat64() * math.Pow(10, float64(r.IntN(40)-20))) }
	text := func() string {
		letters := []rune(`ab 7"\é字😀`)
		r.Shuffle(len(letters), func(i, j int) { letters[i], letters[j] = letters[j], letters[i] })
		return string(letters[:r.IntN(len(letters))])
	}
	moment := func() string {
		return time.UnixMicro(r.Int64N(1e16) - 5e15).UTC().Format("2006-01-02 15:04:05.999999Z07")
	}
	hex := func() string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }
	some := func(random func() string, edges ...string) []string {
		for range 4 {
			edges = append(edges, random())
		}
		return edges
	}
	return map[string][]string{
		"bool":        {"t", "f"},
		"int2":        some(integer(16), "-32768", "255", "256"),
		"int4":        some(integer(32), "2147483647"),
		"int8":        some(integer(64), "0", "-9223372036854775808"),
		"float4":      some(float, "NaN", "0.1"),
		"float8":      some(float, "-Infinity", "3"),
		"numeric":     some(float, "NaN", "12.50", "7"),
		"text":        some(text, "", "12"),
		"varchar":     some(text),
		"char(12)":    {"pad"},
		"mood":        {"calm"},
		"bytea":       some(func() string { return `\x` + hex() }, ""),
		"uuid":        some(hex),
		"date":        some(moment, "infinity", "0044-03-15 BC"),
		"timestamp":   some(moment, "-infinity"),
		"timestamptz": some(moment, "infinity"),
		"interval":    {"90 minutes"},
		"jsonb":       {`{"a": 1}`, "null", `"text"`, "5"},
		"int4[]":      {"{1,2}", "{}", "{1,NULL}"},
		"inet":        {"192.0.2.1"},
	}
}

// A recording is a DB that replays one value that the server sent, so that it
// can be tried on many types without another round trip.
type recording struct {
	pgrows.DB
	typeName string
	types    *pgtype.Map
	fields   []pgconn.FieldDescription
	values   [][]byte
}

func (r recording) Query(context.Context, string, ...any) (pgx.Rows, error) {
	return &replay{recorded: r}, nil
}

type replay struct {
	pgx.Rows
	recorded recording
	calls    int
}

func (r *replay) TypeMap() *pgtype.Map                         { return r.recorded.types }
func (r *replay) FieldDescriptions() []pgconn.FieldDescription { return r.recorded.fields }
func (r *replay) RawValues() [][]byte                          { return r.recorded.values }
func (r *replay) Next() bool                                   { r.calls++; return r.calls == 1 }
func (*replay) Err() error                                     { return nil }
func (*replay) Close()                                         {}

func TestCollectDecodesAsPgxDoes(t *testing.T) {
	conn := pgtest.Connect(t)
	if _, err := conn.Exec(t.Context(), "CREATE TYPE mood AS ENUM ('calm')"); err != nil {
		t.Fatal(err)
	}
	var recordings []recording
	for typeName, literals := range seededLiterals() {
		// The first mode asks for binary where pgx prefers it, and the second for text.
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec} {
			rows, _ := conn.Query(t.Context(), "SELECT t::"+typeName+" AS v FROM unnest($1::text[] || NULL::text) t", mode, literals)
			for rows.Next() {
				recordings = append(recordings, recording{
					typeName: typeName, types: conn.TypeMap(),
					fields: slices.Clone(rows.FieldDescriptions()), values: [][]byte{slices.Clone(rows.RawValues()[0])},
				})
			}
			if err := rows.Err(); err != nil {
				t.Fatal(err)
			}
		}
	}

	for _, compare := range []func(*testing.T, []recording){
		compareForms[bool], compareForms[int], compareForms[int8], compareForms[int16], compareForms[int32],
		compareForms[int64], compareForms[uint8], compareForms[uint64], compareForms[float32], compareForms[float64],
		compareForms[string], compareForms[[]byte], compareForms[time.Time], compareForms[[16]byte], compareForms[uuid.UUID],
		compareWithPgx[namedString], compareWithPgx[*namedString], compareWithPgx[namedInt], compareWithPgx[*namedInt],
		compareWithPgx[namedBytes], compareWithPgx[namedUUID], compareWithPgx[shoutingString], compareWithPgx[*shoutingString],
		compareWithPgx[reversedUUID], compareWithPgx[sql.NullString], compareWithPgx[sql.NullInt64],
		compareWithPgx[sql.NullByte], compareWithPgx[sql.NullBool], compareWithPgx[sql.NullFloat64], compareWithPgx[sql.NullTime],
		compareWithPgx[uuid.NullUUID], compareWithPgx[pgtype.Text], compareWithPgx[pgtype.Numeric], compareWithPgx[json.RawMessage],
		compareWithPgx[map[string]any], compareWithPgx[[]int32], compareWithPgx[time.Duration], compareWithPgx[*netip.Addr],
		compareWithPgx[any],
	} {
		compare(t, recordings)
	}
}

func compareForms[F any](t *testing.T, recordings []recording) {
	t.Helper()
	compareWithPgx[F](t, recordings)
	compareWithPgx[*F](t, recordings)
	compareWithPgx[sql.Null[F]](t, recordings)
}

// compareWithPgx requires the same value as pgx's, or an error from both.
func compareWithPgx[F any](t *testing.T, recordings []recording) {
	t.Helper()
	agreed := 0
	for _, r := range recordings {
		var want F
		wantErr := pgx.ScanRow(r.types, r.fields, r.values, &want)
		got, err := pgrows.Collect[struct{ V F }](t.Context(), r, "")
		// Collect differs on purpose in two places. For a pair of types that it
		// cannot convert, pgx sometimes turns NULL into a zero value.
		if r.values[0] == nil && !holdsNull(&want) {
			wantErr = errors.New("NULL into a plain field")
		}
		// And pgx cannot put a UUID into an sql.Null of an array.
		if id, ok := any(&want).(*sql.Null[[16]byte]); ok && id.Valid && r.fields[0].Format == pgx.BinaryFormatCode && r.typeName == "uuid" {
			wantErr = pgx.ScanRow(r.types, r.fields, r.values, &id.V)
		}
		switch {
		case err != nil && wantErr != nil:
		case err == nil && wantErr == nil && sameValue(got[0].V, want):
			agreed++
		default:
			t.Errorf("%s %q in format %d into %s: got %+v, %v; pgx gives %+v, %v",
				r.typeName, r.values[0], r.fields[0].Format, reflect.TypeFor[F](), got, err, want, wantErr)
		}
	}
	if agreed < 3 {
		t.Errorf("only %d values went into %s", agreed, reflect.TypeFor[F]())
	}
}

func holdsNull[F any](target *F) bool {
	_, scans := any(target).(sql.Scanner)
	return scans || slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, reflect.TypeFor[F]().Kind())
}

// sameValue is reflect.DeepEqual, but NaN equals NaN.
func sameValue(a, b any) bool {
	show := func(v any) string { return fmt.Sprintf("%#v", reflect.Indirect(reflect.ValueOf(v))) }
	return reflect.DeepEqual(a, b) || strings.Contains(show(a), "NaN") && show(a) == show(b)
}
