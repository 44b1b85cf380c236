package read

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/decant-db/decant/internal/read/scan/workbook"
)

// A layout says where in a file's records the table is.
type layout struct {
	header   []string
	first    int   // the column of the first heading
	firstRow int64 // the first that may be data
	// fields is the most that a CSV record may have. It is 0 in other formats.
	fields int
	// plain reports CSV that shows no sign of having been through a spreadsheet.
	plain bool
	// keyed reports JSON, whose keys are the header.
	keyed bool
}

// end returns the column after the last heading.
func (l *layout) end() int { return l.first + len(l.header) }

// layOut finds the header and the columns in a sample of the area.
func (in *Input) layOut(rows []sampleRow) error {
	asked := int64(in.opts.HeaderRow)
	switch {
	case asked > 0 && (len(rows) == 0 || rows[0].number != asked):
		return optionError("--header-row %d: %s is blank, or no row starts there", asked, in.RowPosition(asked))
	case len(rows) == 0 && in.opts.Range != "":
		return optionError("--range %s holds no values", in.opts.Range)
	case len(rows) == 0:
		return errEmpty
	}
	found := in.findHeader(rows)
	titles, rows := rows[:found.index], rows[found.index:]
	header := &rows[0]

	from, to := in.columnsInUse(rows)
	l := &in.layout
	l.first, l.header, l.firstRow = in.area.FirstColumn+from, make([]string, to-from), max(in.area.FirstRow, 1)
	if in.detected.Delimiter != 0 {
		l.fields = max(header.fields, paddedWidth(rows))
		l.plain = (header.number == 1 || in.opts.NoHeader) && len(l.header) == l.fields && header.ending != '\r' && in.charset.encoding == nil
	}
	if in.opts.NoHeader {
		return nil
	}
	if header.malformed && in.detected.Delimiter != 0 {
		return fmt.Errorf("%s: %s", in.RowPosition(header.number), malformedReason)
	}
	for i := from; i < min(to, len(header.cells)); i++ {
		l.header[i-from] = header.cells[i].text
	}
	in.detected.HeaderRow, l.firstRow = header.number, max(l.firstRow, header.number+1)
	if slices.ContainsFunc(titles, func(r sampleRow) bool { return r.filled > 0 }) {
		in.note("%s is taken as the header, and the text above it is skipped; --header-row chooses another", in.RowPosition(header.number))
	}
	in.doubtHeader(rows, found)
	return nil
}

// columnsInUse returns the span of the sample's cells, whose first row is the
// header, less the columns at either side that have no heading and no values.
func (in *Input) columnsInUse(rows []sampleRow) (from, to int) {
	header := &rows[0]
	if to = len(header.cells); in.detected.Delimiter != 0 {
		if in.opts.NoHeader || in.area.right {
			return 0, to
		}
	} else if in.area.right {
		return 0, in.area.LastColumn + 1 - in.area.FirstColumn
	} else {
		for i := range rows {
			to = max(to, len(rows[i].cells))
		}
	}
	unused := func(column int) bool {
		return (column >= len(header.cells) || header.cells[column].text == "") &&
			!slices.ContainsFunc(rows, func(r sampleRow) bool { return r.classAt(column) != blank })
	}
	for to > 1 && unused(to-1) {
		to--
	}
	for from < to-1 && !in.area.left && !in.opts.NoHeader && unused(from) {
		from++
	}
	return from, to
}

// paddedWidth returns the width of the rows below the header if all have the
// same, and nothing in any fields that the header lacks. One such row among
// others is more likely to have an unquoted delimiter in it.
func paddedWidth(rows []sampleRow) (width int) {
	for _, row := range rows[1:] {
		extra := row.cells[min(len(rows[0].cells), len(row.cells)):]
		if width > 0 && row.fields != width || slices.ContainsFunc(extra, func(c sampleCell) bool { return c.class != blank }) {
			return 0
		}
		width = row.fields
	}
	return width
}

// doubtHeader warns of signs that the first of rows is not the whole header.
func (in *Input) doubtHeader(rows []sampleRow, found finding) {
	header, below := &rows[0], rows[1:]
	if len(below) > 2 && isUnitsRow(&below[0], below[1:]) {
		in.note("%s looks like units or more headings, and was read as data; to leave it out, use --header-row %d --range %s",
			in.RowPosition(below[0].number), header.number, in.rangeOfRows(below[0].number+1, 0))
	}
	if found.known > 0 || in.opts.HeaderRow > 0 {
		return
	}
	if header.count(figure) > 0 || header.count(label) == 0 {
		in.note("%s is taken as the header, but looks like data; if it is, use --no-header", in.RowPosition(header.number))
	}
	for i := range min(len(below), maxTitleRows) {
		if row := &below[i]; row.afterBlank && row.filled >= header.filled && row.looksLikeHeadings() && row.wordsOverValues(below[i+1:]) > 0 {
			in.note("%s looks like a header too, and was read as data; --header-row or --range chooses the table", in.RowPosition(row.number))
			return
		}
	}
}

// isUnitsRow reports words alone, where the rows below have several columns of
// values. Words over just one such column are more likely a note such as n/a.
func isUnitsRow(row *sampleRow, below []sampleRow) bool {
	words := row.wordsOverValues(below)
	return row.filled == row.count(label) && (words > 1 || words == 1 && row.filled < below[0].filled)
}

// rangeOfRows returns a --range of the given rows and the columns already
// chosen. A last row of 0 means the area's.
func (in *Input) rangeOfRows(first, last int64) string {
	from, to := strconv.FormatInt(first, 10), ""
	if last == 0 && in.area.bottom {
		last = in.area.LastRow
	}
	if last > 0 {
		to = strconv.FormatInt(last, 10)
	}
	if in.area.left {
		from = workbook.ColumnName(in.area.FirstColumn) + from
	}
	if in.area.right {
		to = workbook.ColumnName(in.area.LastColumn) + to
	}
	return from + ":" + to
}
