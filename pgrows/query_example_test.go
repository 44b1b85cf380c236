package pgrows_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

// Setup says who is asking, for the policies of row-level security to read.
func ExampleSnapshot() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close(ctx)

	statements := []pgrows.Statement{{SQL: "SELECT current_setting('app.tenant'), timestamptz '2024-06-30 23:30Z'"}}
	src := pgrows.Snapshot(db, statements, &pgrows.SnapshotOptions{
		TimeZone: "Asia/Tokyo",
		Setup: func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SELECT set_config('app.tenant', $1, true)", "north")
			return err
		},
	})
	for row, err := range table.Rows(ctx, src) {
		fmt.Println(row, err)
	}
	// Output: [north 2024-07-01 08:30:00+09] <nil>
}
