package read

import (
	"fmt"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/workbook"
	"github.com/decant-db/decant/table"
)

// sheetOpener fills the given merged ranges, which are in order of their first rows.
func (in *Input) sheetOpener(book *workbook.Book, sheet workbook.Sheet, merges []workbook.Area) func() (grid, error) {
	return func() (grid, error) {
		rows, err := book.Rows(sheet)
		if err != nil {
			return nil, err
		}
		if !in.opts.FillMerged {
			rows.OnMerge = in.countMerge
		}
		return &sheetGrid{rows: rows, waiting: merges}, nil
	}
}

// countMerge notes a merged range that covers data.
func (in *Input) countMerge(a workbook.Area) {
	l := &in.layout
	if a.LastRow >= l.firstRow && a.FirstRow <= in.area.LastRow && a.LastColumn >= l.first && a.FirstColumn < l.end() {
		in.tally.merged.add(a.FirstRow, max(a.FirstColumn-l.first, 0))
	}
}

type sheetGrid struct {
	rows    *workbook.Rows
	record  record
	waiting []workbook.Area // merged ranges that start further down
	spans   []span          // by column
	filled  table.Row
}

// A span is the value that a merged range gives a column, down to lastRow.
type span struct {
	value   table.Value
	text    []byte // behind value, in the range's first column
	lastRow int64
}

func (g *sheetGrid) next() (*record, error) {
	row, err := g.rows.Next()
	if err != nil {
		return nil, err
	}
	r := &g.record
	r.number, r.cells, r.faults, r.uncomputed, r.sums = row.Number, row.Cells, row.Faults, row.Uncomputed, row.Sums
	for ; len(g.waiting) > 0 && g.waiting[0].FirstRow <= r.number; g.waiting = g.waiting[1:] {
		if a := g.waiting[0]; a.FirstRow == r.number && a.FirstColumn < len(r.cells) {
			g.startSpan(a, r.cells[a.FirstColumn])
		}
	}
	// A row that only a merged range reaches is still a blank one.
	if len(g.spans) > 0 && len(r.cells) > 0 {
		err = g.fill(r)
	}
	return r, err
}

func (g *sheetGrid) startSpan(a workbook.Area, value table.Value) {
	for len(g.spans) <= a.LastColumn {
		g.spans = append(g.spans, span{})
	}
	if first := &g.spans[a.FirstColumn]; first.lastRow >= a.FirstRow {
		return // ranges may not overlap
	} else if kind := value.Kind(); kind == table.KindText || kind == table.KindDecimal {
		first.text = append(first.text[:0], value.Bytes()...)
		value = table.Borrow(kind, first.text)
	}
	for i := a.FirstColumn; i <= a.LastColumn && g.spans[i].lastRow < a.FirstRow; i++ {
		g.spans[i].value, g.spans[i].lastRow = value, a.LastRow
	}
}

func (g *sheetGrid) fill(r *record) error {
	size := 0
	g.filled = append(g.filled[:0], r.cells...)
	for column := range g.spans {
		if span := &g.spans[column]; span.lastRow >= r.number {
			for len(g.filled) <= column {
				g.filled = append(g.filled, table.Null())
			}
			g.filled[column] = span.value
			if span.value.Kind() == table.KindText {
				size += len(span.value.Bytes())
			}
		}
	}
	if r.cells = g.filled; size > scan.MaxRowBytes {
		return fmt.Errorf("row %d: %w", r.number, workbook.ErrRowTooLong)
	}
	return nil
}

func (g *sheetGrid) close() { g.rows.Close() }
