package read

import (
	"path"
	"slices"
	"strings"
)

// A Format is a kind of file that [Open] can tell from the others. Its values are
// those of decant.Format, which checks a user's.
type Format string

// The formats.
const (
	XLSX  Format = "xlsx"
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSON  Format = "json"
	JSONL Format = "jsonl"
)

// BlankRows says what becomes of a row whose cells are all NULL.
type BlankRows string

// The choices. The zero value leaves it to [Input.ExpectNullRows].
const (
	KeepBlankRows BlankRows = "keep"
	SkipBlankRows BlankRows = "skip"
)

// Options override what [Open] would detect. The zero value detects everything.
type Options struct {
	// Name is the file's name, if it has one. Its extension only breaks ties.
	Name   string
	Format Format
	// Encoding names the encoding of text that has no byte order mark, such as
	// "windows-1252". The default is UTF-8.
	Encoding string
	// Delimiter is an ASCII character.
	Delimiter rune
	// KeepSpaces keeps a space that follows every delimiter of a file. Set it
	// when the name of a destination's column starts with a space.
	KeepSpaces bool

	// NoHeader makes the first row data.
	NoHeader bool
	// HeaderRow is the number of the header's row, or line, from 1.
	HeaderRow int
	// Sheet is a sheet's name, or its position from 1. In JSON it is the key
	// under which the outermost object holds the array of records.
	Sheet string
	// Range is the block to read, header included: "B3:F200", "B3:F", "B:F",
	// "3:200" or "B3". In CSV, rows are lines.
	Range string

	// Null lists texts that mean NULL. A quoted CSV field does only if it is
	// empty, or if all fields are quoted. As in COPY, they take the place of the
	// empty field, which is then empty text unless "" is listed.
	Null []string
	// FillMerged repeats a merged cell's value in all the cells that it covers.
	FillMerged bool
	// PadRows accepts CSV rows with too few fields, and fills them with NULL.
	PadRows   bool
	BlankRows BlankRows

	// TableName is that of the destination, without its schema. A sheet of that
	// name is the one to read, unless Sheet says otherwise.
	TableName string
	// Overwrites says that the rows will take the place of others, so that a sheet
	// must not be chosen for its position alone.
	Overwrites bool
	// IsColumn, if set, reports whether a heading names a column of the
	// destination. A row of such headings is the header, whatever it looks like.
	IsColumn func(heading string) bool
	// Rewind announces a call of [Input.Rewind], for which a pipe is spooled.
	Rewind bool
	// TempDir is where to spool. The default is the system's.
	TempDir string
}

func (o *Options) check() error {
	switch {
	case o.Delimiter != 0 && !isDelimiter(o.Delimiter):
		return optionError("--delimiter %q is not an ASCII character other than a quote or a line ending", o.Delimiter)
	case !slices.Contains([]BlankRows{"", KeepBlankRows, SkipBlankRows}, o.BlankRows):
		return optionError("--blank-rows %q is not keep or skip", o.BlankRows)
	case o.HeaderRow < 0:
		return optionError("--header-row counts from 1")
	case o.HeaderRow > 0 && o.NoHeader:
		return optionError("--header-row and --no-header contradict each other")
	default:
		return nil
	}
}

// hasOtherNull reports that NULL is spelled in some way other than as nothing.
func (o *Options) hasOtherNull() bool { return len(o.Null) > 0 && !slices.Contains(o.Null, "") }

// extension returns that of Name in lower case, before any .gz.
func (o *Options) extension() string {
	return path.Ext(strings.TrimSuffix(strings.ToLower(o.Name), ".gz"))
}
