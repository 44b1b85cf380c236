package pgrows_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

// Four connections each read, and format, a part of one table.
func ExampleSnapshot_jobs() {
	ctx, w := context.Background(), io.Discard
	pool, err := pgxpool.New(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	if _, err := pool.Exec(ctx, "CREATE TABLE orders AS SELECT generate_series(1, 100000) AS id"); err != nil {
		log.Panic(err)
	}

	orders := pgrows.Snapshot(pool, []pgrows.Statement{{Table: "orders"}}, &pgrows.SnapshotOptions{Jobs: 4})
	summary, err := decant.Export(ctx, w, decant.CSV, orders, nil)
	fmt.Println(summary.Rows, err)
	// Output: 100000 <nil>
}
