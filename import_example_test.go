package decant_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

func ExampleImport() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		panic(err)
	}
	defer db.Close(ctx)

	file := strings.NewReader("SKU;Unit Price;Counted\n007;2.640,75;13.04.2025\nB7;310,25;05.04.2025\n")
	summary, err := decant.Import(ctx, db, "stock", file, &decant.ImportOptions{Create: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Definition)
	fmt.Println(summary.Inserted, "rows")
	// Output:
	// CREATE TABLE "stock" (
	//     "sku" text,
	//     "unit_price" numeric,
	//     "counted" date
	// );
	// 2 rows
}

func ExampleImportError() {
	file := strings.NewReader("sku,qty\nB7,4\nB8,four\nB9,2.5\n")
	opts := &decant.ImportOptions{Create: true, DryRun: true, Types: map[string]string{"qty": "integer"}}
	_, err := decant.Import(context.Background(), nil, "stock", file, opts)
	if bad, ok := errors.AsType[*decant.ImportError](err); ok {
		for _, problem := range bad.Problems {
			fmt.Println(problem)
		}
	}
	// Output:
	// line 3, column "qty": expected integer, found "four"
	// line 4, column "qty": expected integer, found "2.5": it is not a whole number
}
