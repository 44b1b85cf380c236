package sample_test

import (
	"testing"

	"github.com/decant-db/decant/internal/cli/sample"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestLoadingReplacesTheTableWithTheRowsAskedFor(t *testing.T) {
	ctx, conn := t.Context(), pgtest.Connect(t)
	for _, rows := range []int{100, 0, 7} {
		if err := sample.LoadOrders(ctx, conn, rows); err != nil {
			t.Fatal(err)
		}
		if err := sample.LoadAuthor(ctx, conn, rows); err != nil {
			t.Fatal(err)
		}
		var orders, authors int
		err := conn.QueryRow(ctx, "SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM author)").Scan(&orders, &authors)
		if err != nil || orders != rows || authors != rows {
			t.Errorf("asked for %d rows: got %d orders and %d authors, error %v", rows, orders, authors, err)
		}
	}
}
