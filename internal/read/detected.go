package read

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Detected describes how the input is read.
type Detected struct {
	Format Format
	Gzip   bool
	// Encoding is empty for a workbook.
	Encoding string
	// Delimiter is 0 unless the format is CSV or TSV.
	Delimiter byte
	// Spaced reports that a space after each delimiter is dropped.
	Spaced bool
	// AllQuoted reports that every field is quoted. Markers of NULL then match
	// quoted fields, and if none is given, "" is one.
	AllQuoted bool
	// Sheet is the sheet that is read, and OtherSheets those that are not.
	Sheet       string
	OtherSheets []string
	// HeaderRow is 0 if there is no header row.
	HeaderRow int64
}

// Lines returns the description for people, as "name: value" lines.
func (d Detected) Lines() []string {
	var lines []string
	add := func(present bool, format string, args ...any) {
		if present {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(!d.Gzip, "format: %s", d.Format)
	add(d.Gzip, "format: %s, gzipped", d.Format)
	add(d.Encoding != "", "encoding: %s", d.Encoding)
	add(d.Delimiter != 0 && !d.Spaced, "delimiter: %s", delimiterName(d.Delimiter))
	add(d.Spaced, "delimiter: %s and a space", delimiterName(d.Delimiter))
	add(d.AllQuoted, "quotes: on every field")
	add(d.Sheet != "", "sheet: %q", d.Sheet)
	add(len(d.OtherSheets) > 0, "other sheets: %s", quoteAll(d.OtherSheets))
	add(d.HeaderRow > 0, "header: %s %d", d.rowWord(), d.HeaderRow)
	return lines
}

func (d Detected) rowWord() string {
	switch d.Format {
	case XLSX:
		return "row"
	case JSON:
		return "record"
	default:
		return "line"
	}
}

func delimiterName(delimiter byte) string {
	names := map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "pipe"}
	return cmp.Or(names[delimiter], strconv.QuoteRune(rune(delimiter)))
}

// quoteAll lists the first few names.
func quoteAll(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
