package read

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/decant-db/decant/internal/read/scan/csvscan"
	"github.com/decant-db/decant/table"
)

const malformedReason = "text follows a closing quote; double each quote within a quoted field, or check --delimiter"

type csvGrid struct {
	scanner  *csvscan.Scanner
	record   record
	lastLine int64 // what starts below it is not parsed, so cannot be at fault
	// Quotes around every field say nothing about any one of them.
	allQuoted, emptyIsNull bool
}

func (g *csvGrid) next() (*record, error) {
	if g.scanner.Line() > g.lastLine {
		return nil, io.EOF
	}
	from, err := g.scanner.Next()
	if err != nil {
		return nil, err
	}
	r := &g.record
	r.number, r.cells, r.quoted, r.ending, r.faults = from.Line, from.Fields, from.Quoted, from.Ending, r.faults[:0]
	r.spanning = from.Spanning
	if from.Malformed {
		r.faults = append(r.faults, Fault{Column: -1, Reason: malformedReason})
	}
	if g.allQuoted {
		r.quoted = nil
	}
	if g.emptyIsNull {
		for _, i := range from.Quoted {
			if len(r.cells[i].Bytes()) == 0 {
				r.cells[i] = table.Null()
			}
		}
	}
	return r, nil
}

func (g *csvGrid) close() {}

func (in *Input) csvOpener(dialect csvscan.Dialect) func() (grid, error) {
	return func() (grid, error) {
		text, err := in.text()
		if err != nil {
			return nil, err
		}
		g := &csvGrid{scanner: csvscan.New(text, dialect), lastLine: in.area.LastRow, allQuoted: in.detected.AllQuoted}
		g.emptyIsNull = g.allQuoted && !in.opts.hasOtherNull()
		if in.sepLine {
			_, err = g.next()
		}
		return g, err
	}
}

func (in *Input) openCSV() error {
	if in.opts.Sheet != "" {
		return optionError("--sheet is given, but the file is delimited text, which has none")
	}
	delimiter, err := in.chooseDelimiter()
	if err != nil {
		return err
	}
	dialect := csvscan.Dialect{Delimiter: delimiter}
	in.detected.Format, in.detected.Delimiter = CSV, delimiter
	if delimiter == '\t' {
		in.detected.Format = TSV
	}
	rows, err := in.sample(in.csvOpener(dialect), in.area)
	if err != nil {
		return err
	}
	if body := rows[in.findHeader(rows).index:]; len(body) > 0 {
		dialect.Spaced = !in.opts.KeepSpaces && !in.opts.NoHeader && isSpaced(body)
		in.detected.Spaced, in.detected.AllQuoted = dialect.Spaced, in.isAllQuoted(body)
	}
	if dialect.Spaced || in.detected.AllQuoted {
		if rows, err = in.sample(in.csvOpener(dialect), in.area); err != nil {
			return err
		}
	}
	in.openGrid, in.emptyIsText = in.csvOpener(dialect), in.opts.hasOtherNull()
	if len(rows) == 0 && in.opts.NoHeader && in.opts.Range == "" {
		return in.layOutNulls()
	}
	in.doubtMarker(rows)
	return in.layOut(rows)
}

// doubtMarker warns of the NULL that databases write in their text dumps.
func (in *Input) doubtMarker(rows []sampleRow) {
	const marker = `\N`
	i := slices.IndexFunc(rows, func(r sampleRow) bool {
		return slices.ContainsFunc(r.cells, func(c sampleCell) bool { return c.text == marker && !c.quoted })
	})
	if i >= 0 && len(in.opts.Null) == 0 {
		in.note("%s has %s, which was read as text; if it means NULL, use --null '%[2]s'", in.RowPosition(rows[i].number), marker)
	}
}

// layOutNulls takes the width of a file with no values from its first line.
func (in *Input) layOutNulls() error {
	g, err := in.openGrid()
	if err != nil {
		return err
	}
	defer g.close()
	r, err := g.next()
	if errors.Is(err, io.EOF) {
		return errEmpty
	} else if err != nil {
		return err
	}
	return in.layOut([]sampleRow{copyRecord(r, r.cells, 0)})
}

// isSpaced reports that a space follows each delimiter in the header, which is
// the first row, and in most other places.
func isSpaced(rows []sampleRow) bool {
	var with, without int
	for i := range rows {
		for _, cell := range rows[i].cells[1:] {
			switch {
			case cell.null || cell.quoted:
			case strings.HasPrefix(cell.text, " "):
				with++
			default:
				without++
			}
		}
		if i == 0 && (with == 0 || without > 0) {
			return false
		}
	}
	return with > 4*without
}

// isAllQuoted reports that every field is quoted, even in the first row a field
// that no writer would need to quote.
func (in *Input) isAllQuoted(rows []sampleRow) bool {
	needless := func(c sampleCell) bool {
		return c.text != "" && !strings.ContainsAny(c.text, ",;|\t\r\n\"\\"+string(rune(in.detected.Delimiter))) &&
			!slices.Contains(in.opts.Null, c.text)
	}
	bare := func(c sampleCell) bool { return !c.quoted }
	return slices.ContainsFunc(rows[0].cells, needless) &&
		!slices.ContainsFunc(rows, func(r sampleRow) bool { return slices.ContainsFunc(r.cells, bare) })
}
