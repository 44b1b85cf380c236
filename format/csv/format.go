package csv

import (
	"cmp"
	"io"

	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

// Format describes comma-separated text.
func Format() format.Descriptor { return describe("csv", "CSV", "text/csv", ',') }

// TSVFormat describes tab-separated text.
func TSVFormat() format.Descriptor { return describe("tsv", "TSV", "text/tab-separated-values", '\t') }

func describe(name, label, mediaType string, delimiter rune) format.Descriptor {
	spec := &codec.Spec{
		Name: name, Label: label, MediaType: mediaType + "; charset=utf-8",
		Heeds: []string{"NoHeader", "Hints.Title", "Delimiter", "Null", "BOM", "Excel"},
		Open:  openFile,
		Fork:  fork,
		NewWriter: func(w io.Writer, o *codec.WriteOptions) (table.Writer, error) {
			return NewWriter(w, &WriterOptions{
				NoHeader: o.NoHeader, Delimiter: cmp.Or(o.Delimiter, delimiter), Null: o.Null, BOM: o.BOM, Excel: o.Excel,
			})
		},
	}
	if delimiter == ',' { // openFile finds tabs too
		spec.Recognize = recognize
	}
	return format.Descriptor(spec.Handle())
}
