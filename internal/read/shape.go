package read

import (
	"bytes"
	"slices"

	"github.com/decant-db/decant/table"
)

// shape makes a record the current row, or reports false to skip it.
func (in *Input) shape(r *record) bool {
	l := &in.layout
	cells := columns(r.cells, in.area.FirstColumn, in.area.LastColumn+1)
	for _, column := range r.uncomputed { // a row of them is blank, but still to be warned of
		if in.area.FirstColumn <= column && column <= in.area.LastColumn {
			in.tally.uncomputed.add(r.number, column)
		}
	}
	if in.isBlank(r, cells) && !in.keepsBlank(r) {
		return false
	}
	in.number, in.faults, in.surplus = r.number, in.faults[:0], nil
	clear(in.row[copy(in.row, columns(r.cells, l.first, l.end())):])
	if len(r.cells) != len(in.row) || l.first > 0 {
		in.checkWidth(r)
	}
	if len(in.opts.Null) > 0 {
		in.applyNullMarkers(r)
	}
	for _, fault := range r.faults {
		if fault.Column < 0 {
			in.faults = append(in.faults[:0], fault) // the cause of any wrong width
		} else if fault.Column -= l.first; 0 <= fault.Column && fault.Column < len(in.row) && !in.row[fault.Column].IsNull() {
			in.faults = append(in.faults, fault)
		}
	}
	if !l.keyed {
		in.tallyRow(r)
	}
	return true
}

// columns returns those of cells[from:to] that exist.
func columns(cells table.Row, from, to int) table.Row {
	return cells[min(from, len(cells)):min(to, len(cells))]
}

func (in *Input) isBlank(r *record, cells table.Row) bool {
	if len(r.cells) == 1 && in.layout.fields > 1 && len(r.quoted) == 0 {
		return !hasValue(r.cells[0]) // a line of spaces
	}
	for _, cell := range cells {
		if !cell.IsNull() {
			return false
		}
	}
	return true
}

func hasValue(cell table.Value) bool {
	return !cell.IsNull() && (cell.Kind() != table.KindText || len(bytes.TrimSpace(cell.Bytes())) > 0)
}

func (in *Input) keepsBlank(r *record) bool {
	l := &in.layout
	switch {
	case l.fields > 1 && len(r.cells) == 1:
		return false // an empty line is no row of several fields
	case in.opts.BlankRows != "":
		return in.opts.BlankRows == KeepBlankRows
	case l.keyed || l.fields == 1:
		return true
	case l.fields == 0:
		return false
	case in.nullRows && l.plain && len(r.cells) == l.fields:
		in.tally.keptBlank.add(r.number, 0)
		return true
	default:
		in.tally.skippedBlank.add(r.number, 0)
		return false
	}
}

// checkWidth faults a record that does not fit under the header.
func (in *Input) checkWidth(r *record) {
	var reason string
	l := &in.layout
	before := columns(r.cells, in.area.FirstColumn, l.first)
	after := columns(r.cells, l.end(), in.area.LastColumn+1)
	switch delimited := l.fields > 0; {
	case delimited && len(r.cells) < l.end() && !in.opts.PadRows:
		reason = "the row has too few fields; correct it, leave it out with --range, or fill it with NULL with --pad-rows"
		if r.ending == 0 {
			reason = "the last row has too few fields and no line ending, so the file may be cut off; --pad-rows fills it with NULL"
		}
	case delimited && len(r.cells) > l.fields && !in.area.right:
		reason = "the row has too many fields; quote any value that holds the delimiter, or check --delimiter and --header-row"
	case slices.ContainsFunc(before, hasValue) || slices.ContainsFunc(after, hasValue):
		reason = "the row has a value in a column with no heading; add the heading, or choose the columns with --range"
	default:
		return
	}
	in.faults, in.surplus = append(in.faults, Fault{Column: -1, Reason: reason}), after
}

func (in *Input) applyNullMarkers(r *record) {
	for i, cell := range in.row {
		if in.emptyIsText && cell.IsNull() && in.layout.first+i < len(r.cells) {
			in.row[i] = table.Text("")
		}
		if cell.Kind() != table.KindText && cell.Kind() != table.KindDecimal {
			continue
		}
		for _, marker := range in.opts.Null {
			if string(cell.Bytes()) != marker {
				continue
			}
			// Quotes protect a text that looks like a marker. Only "" has no
			// other spelling, so naming it can mean nothing else.
			if _, quoted := slices.BinarySearch(r.quoted, in.layout.first+i); !quoted || marker == "" {
				in.row[i] = table.Null()
			}
		}
	}
}
