package xlsx

import (
	"io"

	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

// heededOptions names the options of an export that apply to a workbook.
func heededOptions() []string {
	return []string{
		"NoHeader", "TruncateCells", "Title", "Compact",
		"Hints.Title", "Hints.NumberFormat", "Hints.Width", "Hints.Total",
	}
}

func newExportWriter(w io.Writer, o *codec.WriteOptions) (table.Writer, error) {
	return NewWriter(w, &WriterOptions{NoHeader: o.NoHeader, TruncateCells: o.TruncateCells})
}
