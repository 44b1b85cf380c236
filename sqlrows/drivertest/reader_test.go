package drivertest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
	"github.com/decant-db/decant/sqlrows"
	"github.com/decant-db/decant/table"
)

// fillDigits makes a table of ten rows, from which joins make as many as needed.
func (d database) fillDigits(t *testing.T) {
	t.Helper()
	d.run(t, "CREATE TABLE digit (n integer)", "INSERT INTO digit VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9)")
}

type discard struct{}

func (discard) Scan(any) error { return nil }

func TestNoAllocationPerRowIsAddedToTheDrivers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		d.fillDigits(t)
		if d.driver == "mysql" {
			d = open(t, "mysql", d.dsn+"&parseTime=false") // so that sqlrows parses the dates
		}
		d.run(t, `CREATE TABLE wide (n bigint, s text, f float, m decimal(30,2), b boolean, d date, t time,
			ts timestamp, u uuid, j json)`,
			`INSERT INTO wide SELECT 1000 + a.n, 'some text', 0.1, 1250.5, true, '2024-02-29', '08:30:00',
			'2024-06-30 23:30:00', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a":[1]}' FROM digit a, digit b, digit c`)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		bare := func() {
			rows, err := d.QueryContext(ctx, "SELECT * FROM wide")
			check(t, err)
			defer rows.Close()
			targets := make([]any, 10)
			for i := range targets {
				targets[i] = discard{}
			}
			for rows.Next() {
				check(t, rows.Scan(targets...))
			}
			check(t, rows.Err())
		}
		wrapped := func() {
			loaded, err := table.Load(ctx, sqlrows.Query(d, "SELECT * FROM wide"))
			check(t, err)
			defer loaded.Release()
			if loaded.Len() != 1000 {
				t.Fatalf("loaded %d rows", loaded.Len())
			}
		}
		pooltest.FlatAllocs(t, 100, bare, wrapped)
	})
}

func TestAnEndlessResultStopsWhenItsReaderDoes(t *testing.T) {
	const endless = "SELECT a.n FROM digit a, digit b, digit c, digit d, digit e, digit f, digit g, digit h, digit i, digit j, digit k"
	eachDatabase(t, func(t *testing.T, d database) {
		d.fillDigits(t)
		src := sqlrows.Query(d, endless)
		if _, err := table.LoadWith(t.Context(), src, &table.LoadOptions{MaxBytes: 1000}); !errors.Is(err, table.ErrTooLarge) {
			t.Errorf("over the limit: %v", err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reader, err := src.Open(ctx)
		check(t, err)
		for _, err = reader.NextSet(); err == nil; cancel() {
			_, err = reader.Next()
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		check(t, reader.Close())
		check(t, reader.Close())
		if got := load(t, sqlrows.Query(d, "SELECT count(*) FROM digit")).Text(0, 0); got != "10" {
			t.Errorf("the next query gave %q", got)
		}
	})
}

func TestAFullReadLeavesItsTransactionUsable(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d database) {
		d.fillDigits(t)
		tx, err := d.BeginTx(t.Context(), nil)
		check(t, err)
		for query, rows := range map[string]int{"SELECT * FROM digit": 10, "SELECT * FROM digit WHERE n < 0": 0} {
			if got := load(t, sqlrows.Query(tx, query)); got.Len() != rows || got.ColumnIndex("n") != 0 {
				t.Errorf("%s: %d rows of %v", query, got.Len(), got.Columns())
			}
		}
		check(t, tx.Commit())
		if busy := d.Stats().InUse; busy != 0 {
			t.Errorf("%d connections are still in use", busy)
		}
	})
}

func TestSeveralResultSetsAreAllRead(t *testing.T) {
	d := open(t, "mysql", startMariaDB(t)+"?multiStatements=true")
	src := sqlrows.Query(d, "SELECT 1 UNION SELECT 2; SELECT 'a', 'b'")
	var got []string
	for _, set := range load(t, src).Sets() {
		got = append(got, fmt.Sprint(set.Strings()))
	}
	if want := "[[1] [2]] [[a b]]"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}

	reader, err := src.Open(t.Context())
	check(t, err)
	defer reader.Close()
	for width := 1; width <= 2; width++ {
		if set, err := reader.NextSet(); err != nil || len(set.Columns) != width {
			t.Errorf("with its rows skipped, set %d is %v, %v", width, set, err)
		}
	}
	if _, err := table.Load(t.Context(), sqlrows.Query(d, "SELECT 1; SELECT * FROM absent")); err == nil {
		t.Error("the failure of the second statement was lost")
	}
}

func TestFailuresAreReported(t *testing.T) {
	d := open(t, "pgx", pgtest.URL(t))
	one := func(ctx context.Context) (*sql.Rows, error) { return d.QueryContext(ctx, "SELECT 1 AS n") }
	nothing := func(context.Context) (*sql.Rows, error) { return nil, nil } //nolint:nilnil // The mistake under test.
	for want, src := range map[string]table.Source{
		`"absent" does not exist`:                 sqlrows.Query(d, "TABLE absent"),
		"after 399 rows: ERROR: division by zero": sqlrows.Query(d, "SELECT 1 / (400 - g) FROM generate_series(1, 500) g"),
		`names "v", which is not a column`:        sqlrows.FromFunc(one, withKind(table.KindText)),
		"the kind null, which no column can have": sqlrows.FromFunc(one, &sqlrows.Options{Kinds: map[string]table.Kind{"n": 0}}),
		"neither rows nor an error":               sqlrows.FromFunc(nothing, nil),
	} {
		if _, err := table.Load(t.Context(), src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if busy := d.Stats().InUse; busy != 0 {
		t.Errorf("%d connections are still in use", busy)
	}
}
