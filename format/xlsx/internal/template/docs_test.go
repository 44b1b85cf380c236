package template_test

import (
	"bytes"
	"context"
	"io"
	"testing"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

func TestTheCodeOfTheDocs(t *testing.T) {
	conn := pgtest.Connect(t)
	must(conn.Exec(t.Context(), "CREATE TABLE sales AS SELECT 'Cork' AS item, 12 AS qty"))
	var out bytes.Buffer
	check(t, exportSales(t.Context(), &out, conn, bytes.NewReader(plainTemplate(t, nil))))
	expectShown(t, out.Bytes(), "Item|Qty", "Cork|12")
}

func exportSales(ctx context.Context, w io.Writer, db pgrows.DB, file io.Reader) error {
	template, err := xlsx.ReadTemplate(file)
	if err != nil {
		return err
	}
	sales := table.Named("Sales", pgrows.Query(db, "SELECT item, qty FROM sales"))
	_, err = decant.Export(ctx, w, decant.XLSX, sales, &decant.ExportOptions{Template: template})
	return err
}
