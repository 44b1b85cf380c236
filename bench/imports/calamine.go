package imports

import (
	_ "embed" // for the script
	"fmt"
	"os"
	"strconv"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/table"
)

const (
	calamine       = "calamine"
	quantityColumn = 5
)

//go:embed read_calamine.py
var calamineScript harness.Script

func (f *fixture) compareCalamine(b *harness.Bench) error {
	var quantities string
	if err := f.conn.QueryRow(f.ctx, "SELECT sum(quantity)::text FROM orders").Scan(&quantities); err != nil {
		return err
	}
	rows := strconv.Itoa(f.rows)
	read := f.side(ours, "", file{decant.XLSX, 1}, func(t *harness.Trial, path string) error {
		return t.Child("import/read", path, rows, quantities)
	})
	peer := f.side(calamine, calamineScript.Probe(b), file{decant.XLSX, 1}, func(t *harness.Trial, path string) error {
		return calamineScript.Run(t, path, rows, quantities)
	})
	read.Check, peer.Check = nil, nil // nothing is loaded, and each side checks what it read
	return b.Compare(harness.Comparison{
		Title: "Reading " + f.title("xlsx") + ", with no database",
		Note: "calamine is a reader in Rust, run through fastexcel, which keeps the sheet as an Arrow table. " +
			"`xlsx.Read` hands over each row and keeps none. Both check the count of rows and the sum of a column.",
		Sides: []harness.Side{read, peer},
		Show:  columns, Slow: true,
		Targets: []harness.Target{harness.Faster(ours, 1, calamine)},
	})
}

// withRead takes a workbook, its number of rows and the sum of its quantities.
func withRead(t *harness.Trial, args []string) error {
	in, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer in.Close()
	var rows, quantities int
	for row, err := range table.Rows(t.Context(), xlsx.Read(in, nil)) {
		if err != nil {
			return err
		}
		quantity, err := strconv.Atoi(string(row[quantityColumn].Bytes()))
		if err != nil {
			return err
		}
		rows++
		quantities += quantity
	}
	if fmt.Sprint(rows, quantities) != args[1]+" "+args[2] {
		return fmt.Errorf("read %d rows whose quantities sum to %d, not %v", rows, quantities, args[1:])
	}
	return nil
}
