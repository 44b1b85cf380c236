package read

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/csvscan"
)

// chooseDelimiter trusts the user, then a sep= line, and then the rows.
func (in *Input) chooseDelimiter() (byte, error) {
	declared, err := in.readSepLine()
	switch {
	case err != nil:
		return 0, err
	case in.opts.Delimiter != 0:
		return byte(in.opts.Delimiter), nil
	case in.opts.Format == TSV:
		return '\t', nil
	case declared != 0:
		return declared, nil
	default:
		return in.sniffDelimiter()
	}
}

func isDelimiter(c rune) bool {
	return 0 < c && c < utf8.RuneSelf && c != '"' && c != '\r' && c != '\n'
}

// readSepLine returns the delimiter that a first line declares for Excel, or 0,
// and arranges for that line to be skipped.
func (in *Input) readSepLine() (byte, error) {
	text, err := in.text()
	if err != nil {
		return 0, err
	}
	line, err := head(text)
	if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	line = bytes.Trim(line, `"`)
	const prefix = "sep="
	if len(line) <= len(prefix) || !bytes.EqualFold(line[:len(prefix)], []byte(prefix)) {
		return 0, err
	}
	delimiter := line[len(prefix)]
	if !isDelimiter(rune(delimiter)) || len(bytes.Trim(line[len(prefix):], string(rune(delimiter)))) > 0 || in.startsWithColumns() {
		return 0, err
	}
	in.sepLine = true
	return delimiter, err
}

// startsWithColumns reports that the first line, read as plain CSV, names
// columns of the destination.
func (in *Input) startsWithColumns() bool {
	firstLine := area{}
	firstLine.LastRow, firstLine.LastColumn = 1, scan.MaxColumns
	rows, _ := in.sample(in.csvOpener(csvscan.Dialect{Delimiter: ','}), firstLine) // what cannot be read names nothing
	unwritten := func(c sampleCell) bool { return c.null || !c.quoted && strings.Contains(c.text, `"`) }
	return len(rows) > 0 && !slices.ContainsFunc(rows[0].cells, unwritten) && in.knownHeadings(&rows[0]) > 0
}

// A reading is what the sample looks like with one delimiter.
type reading struct {
	finding
	delimiter byte
	line      int64   // of the header
	fit       float64 // from 0 to 1: how well the rows fit a header of several fields
}

func (in *Input) readWith(delimiter byte) reading {
	allColumns := in.area
	allColumns.FirstColumn, allColumns.LastColumn = 0, scan.MaxColumns
	// An error is the fault of this delimiter, or else it will come again.
	rows, _ := in.sample(in.csvOpener(csvscan.Dialect{Delimiter: delimiter}), allColumns)
	r := reading{finding: in.findHeader(rows), delimiter: delimiter}
	if len(rows) == 0 {
		return r
	}
	header, below := &rows[r.index], rows[r.index+1:]
	if r.line = header.number; header.fields == 1 || header.malformed {
		return r
	}
	r.weak = r.weak && rows[0].fields == 1 // a title that is padded with delimiters is no value
	score, counted := 0.0, 0.0
	for _, row := range below {
		switch {
		case row.filled == 0:
			continue
		case row.malformed || row.fields == 1:
		case row.fields == header.fields:
			score++
		default:
			score += 0.5
		}
		counted++
	}
	if r.fit = 1; counted > 0 {
		r.fit = score / counted
	}
	return r
}

// compare orders readings from the best.
func (r reading) compare(other reading) int {
	return cmp.Or(cmp.Compare(other.known, r.known), cmp.Compare(other.fit, r.fit), cmp.Compare(r.line, other.line))
}

func (in *Input) sniffDelimiter() (byte, error) {
	var readings []reading
	for _, delimiter := range []byte(",\t;|") {
		readings = append(readings, in.readWith(delimiter))
	}
	// A first line of known columns needs no evidence from the rows below it.
	if comma := readings[0]; comma.known > 0 && !slices.ContainsFunc(readings, func(r reading) bool { return r.known > comma.known }) {
		if in.opts.extension() == ".tsv" && readings[1].known == comma.known { // one column, whose commas are not quoted
			return '\t', nil
		}
		return ',', nil
	}
	slices.SortStableFunc(readings, reading.compare)
	best, second := readings[0], readings[1]
	switch tied := best.compare(second) == 0; {
	case best.known == 0 && best.fit == 0:
		if in.opts.extension() == ".tsv" {
			return '\t', nil
		}
		return ',', nil
	case tied && (best.delimiter == '\t' || second.delimiter == '\t'):
		return '\t', nil // seldom part of a value
	case tied:
		return 0, fmt.Errorf("the rows split equally well at each %s and each %s; choose with --delimiter",
			delimiterName(best.delimiter), delimiterName(second.delimiter))
	case best.weak:
		unused := ","
		if best.delimiter == ',' {
			unused = "tab"
		}
		return 0, fmt.Errorf("line %d may be a header under a title, or a value in a file of one column; choose with --header-row %[1]d, or with --delimiter %s",
			best.line, unused)
	default:
		return best.delimiter, nil
	}
}
