package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/workbook"
	"github.com/decant-db/decant/table"
)

// A Fault is something wrong with one row, after which reading can go on. Its
// Column is the index of the cell at fault, or -1 for the row as a whole.
type Fault = scan.Fault

// A record is a row as its format has it, before the header gives it a shape.
// Its columns count from the edge of the file.
type record struct {
	number     int64
	cells      table.Row
	faults     []Fault
	quoted     []int // in order
	uncomputed []int
	sums       bool
	spanning   []byte // in CSV, the text of a record of several lines
	ending     byte   // in CSV, the first byte of the line ending
}

// A grid makes one pass over the records of a file.
type grid interface {
	// next lends the next record, or returns io.EOF.
	next() (*record, error)
	close()
}

// An Input is an open file of rows. It is for one goroutine at a time.
type Input struct {
	opts     Options
	area     area
	source   *source
	unpacked *source // a gzipped workbook
	charset  charset
	sepLine  bool // the first line declares the delimiter
	openGrid func() (grid, error)
	detected Detected
	layout   layout
	notes    []string // the warnings that Open found
	nullRows bool     // ExpectNullRows was called
	// plainRead reports a format's Read, which has no option for blank rows.
	plainRead bool
	// emptyIsText reports CSV in which a marker has taken over from the empty field.
	emptyIsText bool

	grid     grid
	err      error // ends the pass
	row      table.Row
	number   int64
	faults   []Fault
	surplus  table.Row
	pending  *record // follows blank rows that the file leaves out
	absent   record  // stands for one of them
	tally    tally   // of this pass
	complete *tally  // of a pass that reached the end
}

// Header returns the headings as they stand in the file, so they may be empty or
// repeated. With no header row they are all empty.
func (in *Input) Header() []string { return in.layout.header }

// ExpectNullRows says that a row of nothing but NULLs could be data. In CSV such
// a row looks the same as a spreadsheet's blank one. It is then kept, if the
// file shows no other sign of a spreadsheet. Call it before Next.
func (in *Input) ExpectNullRows() { in.nullRows = true }

// EmptyIsText reports that an unquoted empty field is empty text and not NULL,
// as it is in CSV when [Options.Null] names only other markers.
func (in *Input) EmptyIsText() bool { return in.emptyIsText }

// KeepEmptyNull says that the file was written with no marker, whatever
// [Options.Null] lists. Call it before Next.
func (in *Input) KeepEmptyNull() { in.emptyIsText = false }

// Next lends the next row, which has a cell for each heading, or returns io.EOF.
// A row that is wrong is no error here; see [Input.Faults].
func (in *Input) Next() (table.Row, error) {
	for in.err == nil {
		r, err := in.nextRecord()
		switch {
		case err != nil:
			in.endPass(in.classify(err))
		case r.number > in.area.LastRow:
			// A sheet's merged ranges and its checksum come after its last row.
			in.number = r.number
		case r.number >= in.layout.firstRow && in.shape(r):
			return in.row, nil
		}
	}
	return nil, in.err
}

// nextRecord also makes up the blank rows that a sheet leaves out, if they are
// to be kept.
func (in *Input) nextRecord() (*record, error) {
	if in.opts.BlankRows != KeepBlankRows || in.detected.Format != XLSX {
		return in.grid.next()
	}
	if in.pending == nil {
		r, err := in.grid.next()
		if err != nil {
			return nil, err
		}
		in.pending = r
	}
	r := in.pending
	if next := max(in.number+1, in.layout.firstRow); next < r.number {
		in.absent.number = next
		return &in.absent, nil
	}
	in.pending = nil
	return r, nil
}

func (in *Input) endPass(err error) {
	if in.err = err; errors.Is(err, io.EOF) {
		complete := in.tally
		in.complete = &complete
		in.source.position.Store(max(in.source.size.Load(), in.source.position.Load()))
	}
	in.grid.close()
}

// Faults lends what is wrong with the current row. A cell at fault holds its text.
func (in *Input) Faults() []Fault { return in.faults }

// Surplus lends the cells that lie beyond the header in a row that is at fault.
func (in *Input) Surplus() table.Row { return in.surplus }

// Row returns the number of the current row as users see it: its row in a sheet,
// its place in a JSON array, or else the line on which it starts.
func (in *Input) Row() int64 { return in.number }

// RowPosition names a row by its number: "line 7", "row 7" or "record 7".
func (in *Input) RowPosition(row int64) string {
	return fmt.Sprintf("%s %d", in.detected.rowWord(), row)
}

// CellPosition names a cell: "cell C7" in a workbook, and otherwise its row.
func (in *Input) CellPosition(row int64, column int) string {
	if in.detected.Format != XLSX || column < 0 {
		return in.RowPosition(row)
	}
	return "cell " + workbook.CellName(row, in.layout.first+column)
}

// Rewind goes back to before the first row. A pipe needs [Options.Rewind].
func (in *Input) Rewind() error {
	if errors.Is(in.err, errClosed) {
		return errClosed
	}
	in.grid.close()
	if err := in.start(); err != nil {
		in.err = in.classify(err)
	}
	return in.err
}

func (in *Input) start() error {
	grid, err := in.openGrid()
	if err != nil {
		return err
	}
	in.grid, in.err, in.pending, in.number, in.tally = grid, nil, nil, 0, tally{}
	in.row = make(table.Row, len(in.layout.header))
	return nil
}

// Detected describes how the input is read.
func (in *Input) Detected() Detected { return in.detected }

// Progress returns how far into the file this pass is, and the file's size, which
// is 0 while it is unknown. It may be called from any goroutine.
func (in *Input) Progress() (read, total int64) {
	return in.source.position.Load(), in.source.size.Load()
}

var errClosed = errors.New("the input is closed")

// Close stops reading and removes any spool file. A second call does nothing.
func (in *Input) Close() error {
	if errors.Is(in.err, errClosed) {
		return nil
	}
	in.err = errClosed
	if in.grid != nil {
		in.grid.close()
	}
	in.source.close()
	if in.unpacked != nil {
		in.unpacked.close()
	}
	return nil
}
