package pgrows_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

func ExampleCollect() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close(ctx)

	type Author struct {
		AuthorID int64
		Name     string  `db:"pen_name"`
		Country  *string // may be NULL
	}
	authors, err := pgrows.Collect[Author](ctx, db, "SELECT 1 AS author_id, 'Ada' AS pen_name, NULL AS country")
	fmt.Printf("%+v %v\n", authors, err)
	// Output: [{AuthorID:1 Name:Ada Country:<nil>}] <nil>
}

func ExampleStream() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close(ctx)

	type Square struct{ Side, Area int }
	const query = "SELECT n AS side, n * n AS area FROM generate_series(1, $1::int) n"
	for square, err := range pgrows.Stream[Square](ctx, db, query, 2) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(square.Side, square.Area)
	}
	// Output:
	// 1 1
	// 2 4
}
