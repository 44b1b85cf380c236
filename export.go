package decant

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/internal/lane"
	"github.com/decant-db/decant/pool/gzippool"
	"github.com/decant-db/decant/table"
)

// ExportOptions adjust an [Export]. A format ignores the options that are not
// for it.
type ExportOptions struct {
	// Columns gives titles, number formats, widths and totals by column name.
	// A name holds for every set that has such a column, or for one set alone
	// if it is written "Summary!net". A name that no set has is an error.
	Columns map[string]table.Hints
	// NoHeader leaves out the row of column names, in xlsx, CSV and TSV.
	NoHeader bool
	// Gzip compresses the output.
	Gzip bool
	// Progress, if set, is called with the totals so far each time that output
	// is written, on the goroutine that called Export. With a source of several
	// jobs, it is called on theirs, by one at a time.
	Progress func(Progress)
	// Formats adds to those that [Formats] lists.
	Formats []format.Descriptor

	// Title stands above the header of each xlsx sheet, a row for each line.
	Title string
	// SheetPer starts an xlsx sheet for each value of a column, which is named
	// as in Columns. The rows must be grouped by it. A set has at most one.
	SheetPer []string
	// Compact leaves out the address of each xlsx cell. The file is smaller and
	// sooner written, but a few programs cannot read it, such as Access.
	Compact bool
	// Template is a workbook to fill, in place of a new one. Each set fills the
	// table with its name; see [table.Named]. The template has the layout, so
	// NoHeader, Title, SheetPer, Compact, widths and totals are then errors.
	Template *xlsx.Template
	// TruncateCells cuts text that is too long for an xlsx cell. Without it,
	// such text is an error that wraps xlsx.ErrCellTooLong.
	TruncateCells bool

	// Delimiter separates CSV fields, in place of a comma or a tab.
	Delimiter rune
	// Null is written in CSV for NULL, in place of nothing.
	Null string
	// BOM starts CSV with a byte order mark, without which Excel does not read
	// UTF-8.
	BOM bool
	// Excel implies BOM, and puts an apostrophe before CSV text that a
	// spreadsheet would run as a formula.
	Excel bool

	// QuoteLargeInts writes integers that JavaScript cannot hold as JSON
	// strings.
	QuoteLargeInts bool

	// Compression is how Parquet is compressed: "snappy", the default, "zstd" or
	// "none".
	Compression string
	// NumericScale, if set, writes the decimals that were declared with no scale
	// as Parquet decimals, rounded to this many places. Without it they are text.
	NumericScale *int
}

func (o *ExportOptions) forWriter() *codec.WriteOptions {
	return &codec.WriteOptions{
		NoHeader: o.NoHeader, TruncateCells: o.TruncateCells, Title: o.Title, Compact: o.Compact, Template: o.Template,
		Delimiter: o.Delimiter, Null: o.Null, BOM: o.BOM, Excel: o.Excel,
		QuoteLargeInts: o.QuoteLargeInts,
		Compression:    o.Compression, NumericScale: o.NumericScale,
	}
}

// An ExportSummary says what [Export] wrote.
type ExportSummary struct {
	// Rows counts the rows of every set, without headers.
	Rows int64
	// Bytes counts the output, after any compression.
	Bytes int64
	// Notes count the cells that the format could not hold as they were.
	table.Notes

	warnings *[]string // a pointer keeps the summary comparable
}

// Warnings returns what a person should know about the file, such as a number
// format that could not be used. A message advises an option as errors do.
func (s ExportSummary) Warnings() []string {
	if s.warnings == nil {
		return nil
	}
	return *s.warnings
}

// Export writes the rows of src to w as they arrive. The options may be nil.
// It passes rows on about a second after they came, even if no more come, and
// then also flushes w if that is an http.Flusher. While src is silent it does so
// on another goroutine, never during another call on w. It does not close w.
//
// Output that ends in an error lacks whatever would mark it as whole: a
// workbook's directory, a JSON array's closing bracket, gzip's trailer. Plain
// CSV and JSON Lines have no such mark, so discard what was written. The
// summary then counts the rows and bytes before the error.
func Export(ctx context.Context, w io.Writer, format Format, src table.Source, opts *ExportOptions) (ExportSummary, error) {
	opts = cmp.Or(opts, &ExportOptions{})
	e := &exporter{meter: meter{dst: w, report: opts.Progress}, columns: columnOptions{hints: opts.Columns}}
	descriptor, err := format.describeWriter(opts.Formats)
	if err != nil {
		return ExportSummary{}, err
	}
	if src, ok := src.(lane.Source); ok && codec.Of(descriptor).Fork != nil {
		return exportLanes(ctx, w, codec.Of(descriptor), src, opts)
	}

	e.format = codec.Of(descriptor)

	if opts.Template != nil && len(opts.SheetPer) > 0 && format == XLSX {
		return ExportSummary{}, exportOptionError("`SheetPer` cannot be used with `Template`, which has its own sheets")
	}

	var out io.Writer = &e.meter
	if opts.Gzip {
		if e.gzip, err = gzippool.NewWriter(out, gzippool.BestSpeed); err != nil {
			return ExportSummary{}, err
		}
		defer e.gzip.Abandon()
		out = e.gzip
	}
	if e.Writer, err = e.format.NewWriter(out, opts.forWriter()); err != nil {
		return ExportSummary{}, err
	}
	warner, _ := e.Writer.(codec.Warner)
	if len(opts.SheetPer) > 0 && descriptor.HoldsManySets() {
		e.columns.sheetPer, e.splitter = opts.SheetPer, &splitter{Writer: e.Writer}
		e.Writer = e.splitter
	}

	copied, err := table.Copy(ctx, e, src)
	summary := ExportSummary{Rows: copied.Rows, Bytes: e.meter.Bytes, Notes: copied.Notes}
	if warner != nil {
		if warnings := warner.Warnings(); len(warnings) > 0 {
			summary.warnings = &warnings
		}
	}
	return summary, err
}

// An exporter adds to a format's Writer the options that every format has.
type exporter struct {
	table.Writer
	format   *codec.Spec
	splitter *splitter        // the Writer, if sets are to be split
	gzip     *gzippool.Writer // or nil
	columns  columnOptions
	meter    meter
}

func (e *exporter) BeginSet(set table.Set) error {
	set, splitBy, err := e.columns.apply(set)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(set.Columns, isForEntry) && !slices.Contains(e.format.Heeds, "Entry") {
		return exportOptionError("a %s file cannot be edited and sent back: write an xlsx workbook", e.format.Name)
	}
	if splitBy >= 0 {
		return e.splitter.beginSplit(set, splitBy)
	}
	return e.Writer.BeginSet(set)
}

func (e *exporter) WriteRow(row table.Row) error {
	e.meter.catchUp()
	e.meter.Rows++
	return e.Writer.WriteRow(row)
}

// Flush may run on a timer's goroutine, so it leaves Progress to the next call.
func (e *exporter) Flush() error {
	e.meter.held = true
	defer func() { e.meter.held = false }()
	if err := e.Writer.Flush(); err != nil {
		return err
	}
	if e.gzip != nil {
		if err := e.gzip.Flush(); err != nil {
			return err
		}
	}
	if response, ok := e.meter.dst.(interface{ Flush() }); ok {
		response.Flush()
	}
	return nil
}

func (e *exporter) Finish() (table.Notes, error) {
	e.meter.catchUp()
	notes, err := e.Writer.Finish()
	if err != nil || e.gzip == nil {
		return notes, err
	}
	return notes, e.gzip.Close()
}

// A meter counts the output on its way to the destination.
type meter struct {
	dst    io.Writer
	report func(Progress) // or nil
	held   bool           // reports are to wait for catchUp
	behind bool           // one is waiting
	Progress
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.dst.Write(p)
	m.Bytes += int64(n)
	m.behind = m.report != nil
	if !m.held {
		m.catchUp()
	}
	return n, err
}

// catchUp reports any output that has not been reported yet.
func (m *meter) catchUp() {
	if m.behind {
		m.behind = false
		m.report(m.Progress)
	}
}
