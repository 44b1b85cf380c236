package xlsx

import (
	"fmt"
	"io"

	"github.com/decant-db/decant/format/xlsx/internal/template"
	"github.com/decant-db/decant/internal/sys/outbuf"
)

// A templateSheet writes a sheet that has filled tables.
//
// A formula above or beside a table, such as a total in a heading, cannot be
// written until every row is known, yet it comes before those rows in the file.
// Such a sheet is put together at the end from three runs of rows:
//
//	top     down to the last that waits. Their tables' cells are held, as XML.
//	middle  the rest of the table. They are compressed as they come, and spooled.
//	bottom  the totals and whatever else is left, and the sheet's rules.
//
// The first sheet on which nothing waits needs none of that. Its rows go straight
// to the archive, where its part stays open until the end.
type templateSheet struct {
	*template.Sheet
	waits  int // the last row of the top
	held   map[*template.Table]*heldCells
	middle *segment      // nil if the rows go to the archive
	out    outbuf.Buffer // on their way to either
	next   int           // the first row of the bottom, so far
	size   int64         // of the rows' XML
}

// openSheet returns the sheet of a table that has just begun.
func (w *templateWriter) openSheet(t *template.Table, waits int) (*templateSheet, error) {
	s := w.sheets[t.Sheet]
	if s == nil {
		s = &templateSheet{Sheet: t.Sheet, held: make(map[*template.Table]*heldCells), out: outbuf.New(nil)}
		w.sheets[t.Sheet] = s
	}
	// An earlier table on this sheet has held all of its rows.
	s.waits = max(waits, t.FirstRow()-1)
	s.next = s.waits + 1
	s.held[t] = newHeldCells()
	if waits > 0 || w.direct != nil {
		s.middle.free()
		s.middle = newSegment()
		s.writeTo(s.middle)
		return s, nil
	}

	w.direct = s
	s.writeTo(w.archive)
	if err := w.writePart(w.book.Part(template.RootRelations)); err != nil {
		return nil, err
	}
	if err := w.archive.create(s.PartName(), nil); err != nil {
		return nil, err
	}
	return s, s.writeTop()
}

func (s *templateSheet) writeTo(dst io.Writer) {
	s.out.Release()
	s.out = outbuf.New(dst)
}

// writeRow writes the next row of a table.
func (s *templateSheet) writeRow(t *template.Table, number int, cells template.CellsFunc) error {
	start := len(s.out.B)
	if number <= s.waits {
		s.out.B = cells(s.out.B, t, number)
		err := s.held[t].add(s.out.B[start:])
		s.out.B = s.out.B[:start]
		return s.out.Fail(err)
	}
	s.next = number + 1
	return s.appendRow(number, cells)
}

func (s *templateSheet) appendRow(number int, cells template.CellsFunc) error {
	start := len(s.out.B)
	s.out.B = s.AppendRow(s.out.B, number, cells)
	if s.size += int64(len(s.out.B) - start); s.size > sheetSizeLimit {
		return s.out.Fail(fmt.Errorf("row %d takes the sheet past the 4 GiB that it can hold: select less, or export without a template", number))
	}
	return s.out.Spill()
}

// pause ends the middle, so that its compressor is free for the next set.
func (s *templateSheet) pause() error {
	if err := s.out.Flush(); err != nil || s.middle == nil {
		return err
	}
	return s.middle.end(false)
}

func (s *templateSheet) writeTop() error {
	head, _ := s.Frame()
	s.out.B = append(s.out.B, head...)
	return s.writeRows(1, min(s.waits, s.LastRow()))
}

func (s *templateSheet) writeBottom() error {
	if err := s.writeRows(s.next, s.LastRow()); err != nil {
		return err
	}
	_, tail := s.Frame()
	s.out.B = append(s.out.B, tail...)
	return s.out.Flush()
}

// writeRows writes the template's own rows, with the cells that were held.
func (s *templateSheet) writeRows(first, last int) error {
	cells := func(dst []byte, t *template.Table, _ int) []byte {
		dst, err := s.held[t].appendNext(dst)
		_ = s.out.Fail(err) // appendRow returns it
		return dst
	}
	for number := first; number <= last; number++ {
		if err := s.appendRow(number, cells); err != nil {
			return err
		}
	}
	return s.out.Flush()
}

// finishSpooled adds the sheet to the archive.
func (s *templateSheet) finishSpooled(a *archive) error {
	top, bottom := newSegment(), newSegment()
	defer top.free()
	defer bottom.free()
	for _, run := range []struct {
		segment *segment
		write   func() error
	}{{top, s.writeTop}, {bottom, s.writeBottom}} {
		s.writeTo(run.segment)
		if err := run.write(); err != nil {
			return err
		}
		if err := run.segment.end(run.segment == bottom); err != nil {
			return err
		}
	}
	return joinSegments(a.zip, s.PartName(), top, s.middle, bottom)
}

func (s *templateSheet) release() {
	s.out.Release()
	s.middle.free()
	for _, held := range s.held {
		held.free()
	}
}
