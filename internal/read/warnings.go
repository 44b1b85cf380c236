package read

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/decant-db/decant/internal/read/scan/workbook"
	"github.com/decant-db/decant/table"
)

func (in *Input) note(format string, args ...any) {
	in.notes = append(in.notes, fmt.Sprintf(format, args...))
}

// A tally counts what one pass has to warn of.
type tally struct {
	skippedBlank, keptBlank, merged, headers occurrences

	uncomputed occurrences // whose column counts from the edge of the sheet
	// A stray quote joins lines that are each a whole row. Once a record spans
	// lines of any other kind, that is taken to be what the file's values do.
	joined    occurrences
	multiline bool

	totalsRow  int64 // the latest that looked like totals
	totalsFrom int64 // the last row before it
	afterward  int   // rows since
	lastRow    int64
	lastSums   bool
}

// occurrences remembers how many there were, and where the first was.
type occurrences struct {
	count  int64
	row    int64
	column int
}

func (o *occurrences) add(row int64, column int) {
	if o.count++; o.count == 1 {
		o.row, o.column = row, column
	}
}

// footnoteRows is how many rows may follow one of totals.
const footnoteRows = 2

// tallyRow looks at the current row, and the record that it was cut from.
func (in *Input) tallyRow(r *record) {
	t, row := &in.tally, in.row
	if in.detected.HeaderRow > 0 && len(row) > 1 && slices.EqualFunc(row, in.layout.header, isHeading) {
		t.headers.add(r.number, 0)
	}
	if r.spanning != nil && !t.multiline {
		if t.multiline = !isWholeRows(r.spanning, in.detected.Delimiter, len(r.cells)); t.multiline {
			t.joined = occurrences{}
		} else {
			t.joined.add(r.number, 0)
		}
	}
	t.afterward++
	// A sum in every row is a column of row totals.
	if t.lastRow > 0 && (r.sums && !t.lastSums || startsWithTotal(row)) {
		t.totalsRow, t.totalsFrom, t.afterward = r.number, t.lastRow, 0
	}
	t.lastRow, t.lastSums = r.number, r.sums
}

// isHeading allows for the byte order mark of a file that was appended to another.
func isHeading(cell table.Value, heading string) bool {
	if cell.Kind() != table.KindText {
		return cell.IsNull() && heading == ""
	}
	return string(bytes.TrimPrefix(cell.Bytes(), []byte("\ufeff"))) == heading
}

// isWholeRows reports that each line of text has the given number of fields, if
// quotes count for nothing.
func isWholeRows(text []byte, delimiter byte, fields int) bool {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if bytes.Count(line, []byte{delimiter}) != fields-1 {
			return false
		}
	}
	return fields > 1
}

var totalWords = [...]string{
	"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis",
	"totale", "totaal", "totalt", "suma", "Итого", "合計", "合计", "总计", "합계",
}

func startsWithTotal(row table.Row) bool {
	for _, cell := range row {
		if cell.IsNull() {
			continue
		}
		if cell.Kind() != table.KindText {
			return false
		}
		text := cell.Bytes()
		if len(text) == 0 {
			continue
		}
		if len(text) > 20 || text[0]-'0' <= 9 {
			return false
		}
		text = bytes.TrimRight(text, ": ")
		return slices.ContainsFunc(totalWords[:], func(word string) bool {
			return len(word) == len(text) && strings.EqualFold(word, string(text))
		})
	}
	return false
}

// Warnings returns what the user should know, each with the flag that changes
// it. The list is complete once a pass has reached io.EOF.
func (in *Input) Warnings() []string {
	t := cmp.Or(in.complete, &in.tally)
	warnings := slices.Clone(in.notes)
	add := func(o occurrences, first, one, many, rest string) {
		if o.count == 1 {
			warnings = append(warnings, fmt.Sprintf("%s %s %s", first, one, rest))
		} else if o.count > 1 {
			warnings = append(warnings, fmt.Sprintf("%s and %d more %s %s", first, o.count-1, many, rest))
		}
	}
	kept := "imported as NULLs"
	if in.emptyIsText {
		kept = "imported as empty texts"
	}
	toKeep, toSkip := "; --blank-rows keep imports such rows as NULLs", "; --blank-rows skip leaves such rows out"
	if in.plainRead {
		toKeep, toSkip = "", ""
	}
	add(t.skippedBlank, in.RowPosition(t.skippedBlank.row), "has no values and was", "have no values and were",
		"skipped"+toKeep)
	add(t.keptBlank, in.RowPosition(t.keptBlank.row), "has no values and was", "have no values and were",
		kept+toSkip)
	add(t.uncomputed, "cell "+workbook.CellName(t.uncomputed.row, t.uncomputed.column), "holds a formula", "hold formulas",
		"with no saved result, read as NULL; open the workbook in a spreadsheet and save it again")
	add(t.merged, in.CellPosition(t.merged.row, t.merged.column), "starts a merged range", "start merged ranges",
		"whose other cells are read as NULL; --fill-merged repeats the value")
	add(t.headers, in.RowPosition(t.headers.row), "repeats the header and was", "repeat the header and were",
		"read as data; if files were joined, remove the later headers")
	add(t.joined, in.RowPosition(t.joined.row), "has a quoted field that takes", "have quoted fields that take",
		`in lines that look like rows; if the quote is a character, write it as "" within a quoted field`)
	if in.complete != nil && t.totalsRow > 0 && t.afterward <= footnoteRows {
		warnings = append(warnings, fmt.Sprintf("%s looks like a row of totals and was read as data; to leave it out, use --range %s",
			in.RowPosition(t.totalsRow), in.rangeOfRows(cmp.Or(in.detected.HeaderRow, in.layout.firstRow), t.totalsFrom)))
	}
	return warnings
}
