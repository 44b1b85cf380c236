package decant_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

func ExampleExport() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close(ctx)

	prices := pgrows.Query(db, "SELECT n AS quantity, n * 9.90 AS total FROM generate_series(1, $1::int) AS n", 2)
	summary, err := decant.Export(ctx, os.Stdout, decant.CSV, prices, nil)
	fmt.Println(summary.Rows, "rows", err)
	// Output:
	// quantity,total
	// 1,9.90
	// 2,19.80
	// 2 rows <nil>
}

// A workbook needs no database.
func ExampleExport_goValues() {
	columns := []table.Column{
		{Name: "day", Kind: table.KindDate},
		{Name: "share", Kind: table.KindFloat64, Hints: table.Hints{Title: "Share of week", NumberFormat: "0.0%"}},
	}
	week := table.FromSeq(columns, func(yield func(table.Row, error) bool) {
		row := make(table.Row, len(columns)) // one row serves for all
		for day := 1; day <= 7; day++ {
			row[0] = table.Date(time.Date(2024, time.July, day, 0, 0, 0, 0, time.UTC))
			row[1] = table.Float64(float64(day) / 7)
			if !yield(row, nil) {
				return
			}
		}
	})

	summary, err := decant.Export(context.Background(), io.Discard, decant.XLSX, table.Named("Week 27", week), nil)
	fmt.Println(summary.Rows, "rows", err)
	// Output: 7 rows <nil>
}
