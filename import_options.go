package decant

import (
	"fmt"
	"io"
	"slices"

	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/read"
	"github.com/decant-db/decant/internal/value/interpret"
)

// ImportOptions adjust an [Import]. The zero value appends to a table that
// exists, and detects how the file is written. Messages call each option by
// its flag in the decant command: --date-order is DateOrder.
type ImportOptions struct {
	// Name is the file's name, for messages.
	Name string

	// Create makes the table if it does not exist, with types inferred from the
	// whole file.
	Create bool
	// Types gives a created column's type in SQL, by its name or heading.
	Types map[string]string
	// AllText makes text of every created column that is not in Types.
	AllText bool
	// Map gives the column for a heading, or "" to skip it. A column with no
	// heading goes by its position: column_1 is the first.
	Map map[string]string

	// Replace deletes the table's rows first. Readers see the old rows until
	// they see the new. It is refused if a foreign key would carry the deletion
	// to another table.
	Replace bool
	// Upsert names the columns of a key. Rows whose key is in the table update
	// it, and the others are inserted.
	Upsert []string
	// DryRun checks every value and leaves the database as it is. Of the table's
	// constraints it checks only NOT NULL.
	DryRun bool

	// Rejects, if set, gets the rows that have bad values, with the reasons in
	// a last column that Import ignores, and the other rows go in. All is
	// written before the commit, and if a row was rejected, a method Flush() error
	// is called then too. It is not closed. If Import fails, it may be incomplete.
	Rejects io.Writer
	// RejectsFormat defaults to JSONL for a JSON file, and otherwise to CSV.
	RejectsFormat Format

	// Format overrides the one that is detected.
	Format Format
	// Encoding is that of text with no byte order mark, such as "windows-1252".
	// The default is UTF-8.
	Encoding string
	// Delimiter separates CSV fields.
	Delimiter rune
	// NoHeader makes the first row data. Columns are then matched by position.
	NoHeader bool
	// HeaderRow is the number of the header's row or line, from 1.
	HeaderRow int
	// Sheet is a sheet's name, or its position from 1. Of the sheets that have
	// any of the table's columns, the default is the one with its name, or else
	// the first; Replace and Upsert refuse if another could be meant. In JSON it
	// is the key of the array of records: "data" for {"data": [...]}.
	Sheet string
	// Range is the block to read, header included, such as "B3:F200" or "B3:F".
	Range string
	// Null lists texts that mean NULL, such as "NA". As in COPY, an empty CSV
	// field is then empty text, unless "" is listed too.
	Null []string
	// FillMerged repeats a merged cell's value in all the cells that it covers.
	FillMerged bool
	// PadRows accepts CSV rows with too few fields, and fills them with NULL.
	PadRows bool
	// KeepSpaces keeps the space after each delimiter in CSV such as "a, b".
	KeepSpaces bool
	// BlankRows keeps or skips rows in which every cell is empty. By default they
	// are skipped in a workbook, and kept in text that looks like an export.
	BlankRows BlankRows

	// Decimal is the decimal mark, '.' or ','. By default each column's own
	// values must show it.
	Decimal rune
	// DateOrder says how to read dates such as 03/04/2025. By default each
	// column's own values must show it.
	DateOrder DateOrder
	// TimeZone is where times with no offset are: an IANA name, or an ISO
	// offset such as "+09:00". The default is the connection's.
	TimeZone string

	// TempDir is where a reader that cannot seek is copied to. The default is
	// the system's.
	TempDir string
	// Progress, if set, is called now and then. Calls do not overlap, but may
	// come from another goroutine.
	Progress func(Progress)
}

// BlankRows says what becomes of a row in which every cell is empty.
type BlankRows string

// The choices.
const (
	KeepBlankRows BlankRows = "keep" // as rows of NULL
	SkipBlankRows BlankRows = "skip"
)

// A DateOrder is the order of the day, month and year in a date such as 03/04/2025.
type DateOrder string

// The orders.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

func optionError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrOption, fmt.Sprintf(format, args...))
}

// check returns how values are to be read, or what is wrong with the options.
func (o *ImportOptions) check() (values interpret.Options, err error) {
	switch {
	case o.Replace && len(o.Upsert) > 0:
		return values, optionError("use --replace or --upsert, not both")
	case !o.Create && (len(o.Types) > 0 || o.AllText):
		return values, optionError("--type and --all-text need --create: a table that exists has its own types")
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return values, optionError("the decimal mark is . or , and not %q", o.Decimal)
	}
	values.Decimal, values.Null = byte(o.Decimal), o.Null
	values.Order, err = interpret.ParseOrder(string(o.DateOrder))
	if err == nil && o.TimeZone != "" {
		err = pgsession.CheckZone(o.TimeZone)
	}
	for _, format := range []Format{o.Format, o.RejectsFormat} {
		if err == nil && format != "" {
			_, err = format.Describe()
		}
	}
	if err != nil {
		return values, optionError("%v", err)
	}
	return values, nil
}

func (im *importer) inputOptions() *read.Options {
	o := im.opts
	opts := &read.Options{
		Name: o.Name, Formats: codec.Decoders(Formats()...), Format: string(o.Format), Encoding: o.Encoding, Delimiter: o.Delimiter,
		NoHeader: o.NoHeader, HeaderRow: o.HeaderRow, Sheet: o.Sheet, Range: o.Range,
		Null: o.Null, FillMerged: o.FillMerged, PadRows: o.PadRows, BlankRows: read.BlankRows(o.BlankRows),
		KeepSpaces: o.KeepSpaces, TableName: im.name[len(im.name)-1], Rewind: true, TempDir: o.TempDir,
	}
	if im.table != nil {
		opts.Overwrites = o.Replace || len(o.Upsert) > 0
		opts.KeepSpaces = o.KeepSpaces || slices.ContainsFunc(im.table.Columns, func(c load.Column) bool { return c.Name[0] == ' ' })
		isColumn := im.table.Recognizer()
		opts.IsColumn = func(heading string) bool {
			_, mapped := o.Map[heading]
			return mapped || heading == reasonColumn || isColumn(heading)
		}
	}
	return opts
}
