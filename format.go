package decant

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/format/csv"
	"github.com/decant-db/decant/format/json"
	"github.com/decant-db/decant/format/ods"
	"github.com/decant-db/decant/format/xls"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/internal/diag"
	"github.com/decant-db/decant/table"
)

// A Format is a kind of file. Its value is the ending of such a file's name,
// without the dot.
type Format string

// The formats.
const (
	// XLSX is an Excel workbook, with a sheet for each result set.
	XLSX Format = "xlsx"
	// CSV is comma-separated text, as PostgreSQL's COPY writes it.
	CSV Format = "csv"
	// TSV is CSV with tabs in place of commas.
	TSV Format = "tsv"
	// JSON is an array of objects.
	JSON Format = "json"
	// JSONL is JSON Lines: one object on each line.
	JSONL Format = "jsonl"
)

// Formats lists the formats that every program has.
func Formats() []format.Descriptor { return slices.Clone(formats()) }

var formats = sync.OnceValue(func() []format.Descriptor {
	return []format.Descriptor{
		xlsx.Format(),
		csv.Format(),
		csv.TSVFormat(),
		json.Format(),
		json.LinesFormat(),
		xls.Format(),
		ods.Format(),
	}
})

// ParseFormat returns the format with the given name, in any case.
func ParseFormat(name string) (Format, error) {
	descriptor, err := Format(strings.ToLower(name)).Describe()
	return Format(descriptor.Name()), err
}

// ContentType returns the format's media type, or "" if [Formats] has no such
// format.
func (f Format) ContentType() string {
	descriptor, _ := f.Describe()
	return descriptor.MediaType()
}

// Describe returns the format's descriptor, from among [Formats] and more.
func (f Format) Describe(more ...format.Descriptor) (format.Descriptor, error) {
	var names []string
	for _, descriptor := range append(Formats(), more...) {
		if descriptor.Name() == string(f) {
			return descriptor, nil
		}
		names = append(names, descriptor.Name())
	}
	return format.Descriptor{}, diag.WithKind(ErrOption, fmt.Errorf("unknown format %q: use one of %s", f, strings.Join(names, ", ")))
}

// describeWriter is like Describe for a format that is to be written.
func (f Format) describeWriter(more []format.Descriptor) (format.Descriptor, error) {
	descriptor, err := f.Describe(more...)
	if err == nil && !descriptor.CanWrite() {
		var names []string
		for _, other := range append(Formats(), more...) {
			if other.CanWrite() {
				names = append(names, other.Name())
			}
		}
		err = diag.Optionf("%s files can be read but not written: use one of %s", f, strings.Join(names, ", "))
	}
	return descriptor, err
}

// newWriter returns a writer of the format.
func (f Format) newWriter(w io.Writer, opts *codec.WriteOptions, more []format.Descriptor) (table.Writer, error) {
	descriptor, err := f.describeWriter(more)
	if err != nil {
		return nil, err
	}
	return codec.Of(descriptor).NewWriter(w, opts)
}
