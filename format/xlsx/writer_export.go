package xlsx

import (
	"io"

	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

// heededOptions names the options of an export that apply to a workbook.
func heededOptions() []string {
	return []string{
		"NoHeader", "TruncateCells", "Title", "Compact", "Template",
		"Hints.Title", "Hints.NumberFormat", "Hints.Width", "Hints.Total", "Entry",
	}
}

func newExportWriter(w io.Writer, o *codec.WriteOptions) (table.Writer, error) {
	if t, _ := o.Template.(*Template); t != nil {
		return newTemplateWriter(w, t, o)
	}
	writer, err := NewWriter(w, &WriterOptions{NoHeader: o.NoHeader, TruncateCells: o.TruncateCells, Title: o.Title, Compact: o.Compact})
	if err != nil {
		return nil, err
	}
	return markingWriter{writer}, nil
}
