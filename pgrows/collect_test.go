package pgrows_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/pool/pooltest"
	"github.com/decant-db/decant/table"
)

func mustCollect[T any](t *testing.T, db pgrows.DB, query string, args ...any) []T {
	t.Helper()
	all, err := pgrows.Collect[T](t.Context(), db, query, args...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func wantCollected[T any](t *testing.T, db pgrows.DB, query string, want ...T) {
	t.Helper()
	if got := mustCollect[T](t, db, query); !reflect.DeepEqual(got, append([]T{}, want...)) {
		t.Errorf("%s\n got %+v\nwant %+v", query, got, want)
	}
}

func wantCollectError[T any](t *testing.T, db pgrows.DB, query string, parts ...string) {
	t.Helper()
	got, err := pgrows.Collect[T](t.Context(), db, query)
	if err == nil || got != nil {
		t.Errorf("%s: got %+v, %v; want an error", query, got, err)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%s: the error %q lacks %q", query, err, part)
		}
	}
}

func TestCollectMatchesColumnsToFieldsAsPgxDoes(t *testing.T) {
	type audit struct{ CreatedBy, Shadowed string }
	type item struct {
		audit
		UserID   int
		Lower    string `db:"code,omitempty"`
		Upper    string `db:"CODE"`
		Folded   string `db:"label"`
		Shadowed string
		Ignored  string `db:"-"`
		Absent   string
	}
	const query = `SELECT 7 AS user_id, 'U' AS "CODE", 'l' AS code, 'f' AS "Label", 'me' AS created_by, 's' AS shadowed`
	conn := pgtest.Connect(t)
	want := item{audit: audit{CreatedBy: "me"}, UserID: 7, Lower: "l", Upper: "U", Folded: "f", Shadowed: "s"}
	wantCollected(t, conn, query, want)
	rows, _ := conn.Query(t.Context(), query)
	if theirs, err := pgx.CollectOneRow(rows, pgx.RowToStructByNameLax[item]); err != nil || theirs != want {
		t.Errorf("pgx gave %+v, %v", theirs, err)
	}
	wantCollectError[item](t, conn, "SELECT 'x' AS ignored", `"ignored" has no field`)

	// One type, in shapes that differ by order and by the columns' types.
	wantCollected(t, conn, "SELECT 'a' AS absent, 1::int2 AS userid", item{Absent: "a", UserID: 1})
	wantCollected(t, conn, "SELECT 'a' AS absent, 2::int8 AS userid", item{Absent: "a", UserID: 2})
	wantCollected(t, conn, "SELECT 3::int8 AS userid, 'a' AS absent", item{Absent: "a", UserID: 3})
	wantCollected[item](t, conn, "SELECT 1 AS userid WHERE false")
}

func TestCollectTakesOneColumnIntoAPlainValue(t *testing.T) {
	conn := pgtest.Connect(t)
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	wantCollected[int64](t, conn, "SELECT generate_series(1, 3)", 1, 2, 3)
	wantCollected(t, conn, "VALUES ('a'), (NULL)", new("a"), nil)
	wantCollected(t, conn, "SELECT date '2024-02-29'", day)
	wantCollected(t, conn, "SELECT date '2024-02-29' AS time", sql.NullTime{Time: day, Valid: true})
	wantCollectError[int](t, conn, "SELECT 1, 2", "takes one column", "has 2")
}

func TestCollectErrorsNameTheColumnAndTheField(t *testing.T) {
	type order struct {
		ID     int32
		Name   string
		Count  *uint8
		Maybe  sql.NullInt16
		Ratio  float32
		Ref    [16]byte
		Placed time.Time
		Doc    struct{ A int }
	}
	conn := pgtest.Connect(t)
	for query, parts := range map[string][]string{
		"SELECT * FROM (VALUES ('a'), (NULL)) v(name)": {"row 2", `"name"`, "order.Name (string)", "NULL"},
		"SELECT NULL::int AS id":                       {`"id"`, "order.ID", "NULL"},
		"SELECT NULL::uuid AS ref":                     {`"ref"`, "order.Ref", "NULL"},
		"SELECT NULL::jsonb AS doc":                    {`"doc"`, "order.Doc", "NULL"},
		"SELECT 3000000000 AS id":                      {`"id"`, "order.ID (int32)", "3000000000"},
		"SELECT -1 AS count":                           {`"count"`, "order.Count", "-1"},
		"SELECT 40000 AS maybe":                        {`"maybe"`, "order.Maybe", "40000"},
		"SELECT 1e39::float8 AS ratio":                 {`"ratio"`, "order.Ratio", "overflows"},
		"SELECT 1e39::numeric AS ratio":                {`"ratio"`, "order.Ratio", "overflows"},
		"SELECT 'infinity'::timestamptz AS placed":     {`"placed"`, "order.Placed", "nfinity"},
		"SELECT true AS placed":                        {`"placed"`, "order.Placed", "bool"},
		"SELECT 1 AS extra WHERE false":                {`"extra" has no field`, "order", `db:"extra"`},
		"SELECT 1 AS id, 2 AS id":                      {`"id" appears twice`, "order"},
	} {
		wantCollectError[order](t, conn, query, parts...)
	}
	wantCollectError[*order](t, conn, "SELECT 1 AS id", "give the struct type itself")
}

func TestCollectReportsTheServersError(t *testing.T) {
	conn := pgtest.Connect(t)
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		for query, code := range map[string]string{
			"SELECT 1 / (500 - g) FROM generate_series(1, 600) g": "22012",
			"SELECT * FROM absent":                                "42P01",
		} {
			got, err := pgrows.Collect[int](t.Context(), conn, query, mode)
			if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != code || got != nil {
				t.Errorf("%s in mode %s: got %d rows, %v", query, mode, len(got), err)
			}
		}
		if got := mustCollect[int](t, conn, "SELECT 1 WHERE false", mode); got == nil || len(got) > 0 {
			t.Errorf("no rows in mode %s: got %#v", mode, got)
		}
	}
}

func TestCollectRunsTheStatementAsGiven(t *testing.T) {
	pool := pgtest.Pool(t)
	mustCollect[struct{}](t, pool, "CREATE TABLE item (id int)")
	got := mustCollect[int](t, pool, "INSERT INTO item VALUES (@id) RETURNING id", pgx.NamedArgs{"id": 4})
	wantCollected(t, pool, "TABLE item", got...)

	tx, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantCollected(t, tx, "UPDATE item SET id = 5 RETURNING id", 5)
	wantCollectError[string](t, tx, "SELECT NULL::text", "NULL")
	wantCollected(t, tx, "TABLE item", 5)
	if err := tx.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantCollected(t, pool, "TABLE item", 4)
}

func TestCollectUsesTheTypesOfItsConnection(t *testing.T) {
	zone := time.FixedZone("far east", 13*3600)
	plain, zoned := pgtest.Connect(t), pgtest.Connect(t)
	zoned.TypeMap().RegisterType(&pgtype.Type{
		Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: zone},
	})
	for conn, want := range map[*pgx.Conn]*time.Location{plain: time.Local, zoned: zone} {
		if got := mustCollect[*time.Time](t, conn, "SELECT now()")[0].Location(); got != want {
			t.Errorf("got the zone %s, want %s", got, want)
		}
	}
}

func TestCollectRefusesAResultOverItsLimit(t *testing.T) {
	conn := pgtest.Connect(t)
	const query, rowBytes = "SELECT g::int8 FROM generate_series(1, $1::int) g", 8 + 8
	if got := mustCollect[int64](t, conn, query, pgrows.MaxBytes(10*rowBytes), 10); len(got) != 10 {
		t.Errorf("at the limit: %d rows", len(got))
	}
	_, err := pgrows.Collect[int64](t.Context(), conn, query, pgrows.MaxBytes(10*rowBytes), 500)
	if !errors.Is(err, table.ErrTooLarge) || !strings.Contains(err.Error(), "at row 11; read it with pgrows.Stream") {
		t.Errorf("over the limit: %v", err)
	}
	if _, err := pgrows.Collect[int64](t.Context(), conn, query, pgrows.MaxBytes(0), 0); err == nil {
		t.Error("a limit of zero was accepted")
	}
}

type keptRow struct {
	ID    *int
	Text  string
	Bytes []byte
}

// keptRows has values both smaller and larger than those that share a block.
const keptRows = `SELECT g AS id, repeat($1, g * 7 % 5000) AS text, convert_to(repeat($1, g * 11 % 5000), 'UTF8') AS bytes
	FROM generate_series(0, 799) g`

func checkKeptRows(t *testing.T, kept []keptRow, letter string) {
	t.Helper()
	if len(kept) != 800 {
		t.Errorf("got %d rows", len(kept))
	}
	for i, row := range kept {
		_ = append(row.Bytes, "must not reach the next row"...)
		if *row.ID != i || row.Text != strings.Repeat(letter, i*7%5000) || string(row.Bytes) != strings.Repeat(letter, i*11%5000) {
			t.Errorf("row %d of %q has changed", i, letter)
			return
		}
	}
}

func TestCollectedAndStreamedValuesAreSafeToKeep(t *testing.T) {
	pool := pgtest.Pool(t)
	var group sync.WaitGroup
	for _, letter := range []string{"a", "b", "c"} {
		group.Go(func() {
			collected, err := pgrows.Collect[keptRow](t.Context(), pool, keptRows, letter)
			var streamed []keptRow
			for row, streamErr := range pgrows.Stream[keptRow](t.Context(), pool, keptRows, letter) {
				if err = errors.Join(err, streamErr); streamErr == nil {
					streamed = append(streamed, *row)
				}
			}
			_, overErr := pgrows.Collect[keptRow](t.Context(), pool, keptRows, "z")
			if err := errors.Join(err, overErr); err != nil {
				t.Error(err)
			}
			checkKeptRows(t, collected, letter)
			checkKeptRows(t, streamed, letter)
		})
	}
	group.Wait()
}

func TestCollectCopiesEvenWhatPgxWouldLend(t *testing.T) {
	type row struct {
		Driver pgtype.DriverBytes
		Raw    sql.RawBytes
	}
	const query = "SELECT g::text::bytea AS driver, g::text::bytea AS raw FROM generate_series(0, 4999) g"
	for i, r := range mustCollect[row](t, pgtest.Connect(t), query) {
		if want := strconv.Itoa(i); string(r.Driver) != want || string(r.Raw) != want {
			t.Fatalf("row %d is %q", i, r)
		}
	}
}

func TestCollectKeepsLittleSpareRoomWhateverCameBefore(t *testing.T) {
	conn := pgtest.Connect(t)
	for _, rows := range []int{5000, 5000, 100, 1, 9000, 17} {
		all := mustCollect[int](t, conn, "SELECT generate_series(1, $1::int)", rows)
		if len(all) != rows || all[0] != 1 || all[rows-1] != rows || cap(all) > rows+rows/4+4 {
			t.Errorf("of %d rows, got %d with room for %d", rows, len(all), cap(all))
		}
	}
}

func TestStreamReusesOneValueAndEndsCleanly(t *testing.T) {
	type row struct {
		N    int
		Mark string
	}
	pool := pgtest.Pool(t)
	var first *row
	var seen []string
	for r, err := range pgrows.Stream[row](t.Context(), pool, "SELECT 6 / (3 - g) AS n FROM generate_series(1, 5) g") {
		if err != nil {
			seen = append(seen, fmt.Sprint(r, strings.Contains(err.Error(), "division by zero")))
			continue
		}
		if first == nil {
			first = r
		}
		seen = append(seen, fmt.Sprint(*r, r == first))
		r.Mark = "left over"
	}
	if want := "{3 } true|{6 } true|<nil> true"; strings.Join(seen, "|") != want {
		t.Errorf("got %q, want %q", seen, want)
	}

	for _, err := range pgrows.Stream[int](t.Context(), pool, "SELECT generate_series(1, 10000)") {
		if err != nil {
			t.Error(err)
		}
		break
	}
	if busy := pool.Stat().AcquiredConns(); busy != 0 {
		t.Errorf("%d connections are busy after a break", busy)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range pgrows.Stream[int64](ctx, pool, "SELECT generate_series(1, 1e12::int8)") {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("an endless statement ended with %v", last)
	}
}

func TestExistsTellsWhetherARowWasReturnedOrTouched(t *testing.T) {
	conn := pgtest.Connect(t)
	for _, c := range []struct {
		query string
		want  bool
	}{
		{"CREATE TABLE item (id int PRIMARY KEY)", false},
		{"SELECT * FROM item", false},
		{"INSERT INTO item VALUES (1)", true},
		{"INSERT INTO item VALUES (1) ON CONFLICT DO NOTHING", false},
		{"SELECT FROM item", true},
		{"SELECT NULL", true},
		{"UPDATE item SET id = 3 WHERE id = 2", false},
		{"UPDATE item SET id = 2", true},
		{"DELETE FROM item RETURNING id", true},
		{"DELETE FROM item", false},
		{"SHOW server_version", true},
	} {
		if got, err := pgrows.Exists(t.Context(), conn, c.query); got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", c.query, got, err)
		}
	}
	if got, err := pgrows.Exists(t.Context(), conn, "SELECT 1 / (9 - g) FROM generate_series(1, 9) g"); got || err == nil {
		t.Errorf("a statement that fails late gave %t, %v", got, err)
	}
}

func TestReadersOfSmallResultsDoNotAllocateForEachRow(t *testing.T) {
	type author struct {
		ID                                                         int64
		Name, Col0, Col1, Col2, Col3, Col4, Col5, Col6, Col7, Col8 string
	}
	type nullable struct {
		ID     *int64
		Name   *string
		Maybe  sql.NullString
		Count  sql.Null[int32]
		Ratio  float64
		Ref    uuid.UUID
		Placed sql.NullTime
		Seen   *time.Time
		Raw    []byte
	}
	const rows = 8000
	conn := pgtest.Connect(t)
	if err := sample.LoadAuthor(t.Context(), conn, rows); err != nil {
		t.Fatal(err)
	}
	pooltest.MaxAllocs(t, 100, func() { mustCollect[author](t, conn, "TABLE author") })
	pooltest.MaxAllocs(t, 250, func() {
		mustCollect[nullable](t, conn, `SELECT id, name, name AS maybe, id AS count, id::float8 AS ratio,
			md5(name)::uuid AS ref, now() AS placed, now() AS seen, name::bytea AS raw FROM author`)
	})
	pooltest.MaxAllocs(t, 100, func() {
		loaded, err := table.Load(t.Context(), pgrows.Query(conn, "TABLE author"))
		if err != nil || loaded.Len() != rows {
			t.Fatal(err)
		}
		loaded.Release()
	})
	exists := func(limit int) func() {
		query := "TABLE author LIMIT " + strconv.Itoa(limit)
		return func() {
			if found, err := pgrows.Exists(t.Context(), conn, query); !found {
				t.Fatal(err)
			}
		}
	}
	pooltest.FlatAllocs(t, 0, exists(10), exists(rows))
}
