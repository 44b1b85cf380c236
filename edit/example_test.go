package edit_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

func Example() {
	ctx := context.Background()
	db, err := pgx.Connect(ctx, pgtest.ExampleURL())
	if err != nil {
		panic(err)
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, "CREATE TABLE products (sku text PRIMARY KEY, price numeric(6,2)); INSERT INTO products VALUES ('A-7', 9.5)"); err != nil {
		panic(err)
	}
	workbook := new(bytes.Buffer)
	if _, err := decant.Export(ctx, workbook, decant.XLSX, edit.Source(db, "products", nil), nil); err != nil {
		panic(err)
	}

	// Someone changes the price.
	book, err := excelize.OpenReader(workbook)
	if err != nil {
		panic(err)
	}
	defer book.Close()
	_ = book.SetCellValue("products", "B2", 9.9)
	workbook, _ = book.WriteToBuffer()

	plan, err := edit.NewPlan(ctx, db, "products", workbook, nil)
	if err != nil {
		panic(err)
	}
	for _, change := range plan.Changes {
		for _, cell := range change.Cells {
			fmt.Println(change.Key, cell.Heading, cell.Old, "→", cell.New)
		}
	}
	if _, err := plan.Apply(ctx, db); err != nil {
		panic(err)
	}
	// Output: sku A-7 price 9.50 → 9.90
}
