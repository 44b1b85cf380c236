package parquet

import (
	"io"

	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

// Name is the format's name, which serves as a decant.Format.
const Name = "parquet"

// Format describes Parquet.
func Format() format.Descriptor {
	spec := &codec.Spec{
		Name: Name, Label: "Parquet", MediaType: "application/vnd.apache.parquet",
		Binary: true, EndMark: true,
		Recognize: recognize, Open: openFile,
		Heeds: []string{"Compression", "NumericScale"},
		Fork:  fork,
		NewWriter: func(w io.Writer, o *codec.WriteOptions) (table.Writer, error) {
			return NewWriter(w, &WriterOptions{Compression: o.Compression, NumericScale: o.NumericScale})
		},
	}
	return format.Descriptor(spec.Handle())
}
