package xlsx

import (
	"cmp"
	"slices"

	"github.com/decant-db/decant/table"
)

// A markingWriter is a Writer that is also a codec.CellMarker.
type markingWriter struct{ *Writer }

func (w markingWriter) MarkCells(columns []int) {
	w.marked = slices.Grow(w.marked[:0], len(w.columns))[:len(w.columns)]
	clear(w.marked)
	for _, i := range columns {
		if 0 <= i && i < len(w.marked) {
			w.marked[i] = true
		}
	}
}

// appendMarkedCells is like appendCells for a row in which cells are marked.
// They keep the number format that they would have had.
func (w *Writer) appendMarkedCells(dst []byte, row table.Row) []byte {
	for i, v := range row {
		if i >= len(w.marked) || !w.marked[i] {
			dst = w.cells.appendCells(dst, w.columns[i:], row[i:i+1])
			continue
		}
		c := &w.columns[i]
		own, natural := c.style, ""
		if !v.IsNull() {
			_, natural = w.probe.number(c, v)
		}
		c.style = w.styles.of(cmp.Or(c.hints.NumberFormat, natural), lookMarked)
		if v.IsNull() {
			dst = w.cells.appendBlank(dst, c)
		} else {
			dst = c.appendCell(&w.cells, dst, c, v)
		}
		c.style = own
	}
	return dst
}
