package json

import (
	"io"

	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/table"
)

// Format describes a JSON array of objects.
func Format() format.Descriptor { return describe("json", "JSON", "application/json", false) }

// LinesFormat describes JSON Lines: one object on each line.
func LinesFormat() format.Descriptor {
	return describe("jsonl", "JSON Lines", "application/x-ndjson", true)
}

func describe(name, label, mediaType string, lines bool) format.Descriptor {
	spec := &codec.Spec{
		Name: name, Label: label, MediaType: mediaType, EndMark: !lines,
		Heeds: []string{"QuoteLargeInts", "Nested"},
		Open:  openFile,
		Fork:  fork,
		NewWriter: func(w io.Writer, o *codec.WriteOptions) (table.Writer, error) {
			return NewWriter(w, &WriterOptions{Lines: lines, QuoteLargeInts: o.QuoteLargeInts})
		},
	}
	if !lines { // openFile finds lines too
		spec.Recognize = recognize
	}
	return format.Descriptor(spec.Handle())
}
