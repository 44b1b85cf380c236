package decant

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/decant-db/decant/internal/codec"
	"github.com/decant-db/decant/internal/lane"
	"github.com/decant-db/decant/table"
)

// countEvery is how many rows a lane writes before it adds them to the total,
// which every lane's core would otherwise contend for.
const countEvery = 256

// A laneExport writes a set that is read over several connections. The first
// lane goes through table.Copy to the format's Writer, as any export does. Each
// other lane has a goroutine and a fork of that Writer.
type laneExport struct {
	table.Writer            // the first lane's
	part         *lane.Part // the Writer's destination
	fork         func(table.Writer, io.Writer) table.Writer
	columns      columnOptions
	set          table.Set
	uncounted    int64 // of the first lane's rows

	out    *lane.Output
	meter  meter // guarded by out
	rows   atomic.Int64
	cancel context.CancelCauseFunc

	others    sync.WaitGroup
	forkNotes []table.Notes // one for each of the others
}

func exportLanes(ctx context.Context, w io.Writer, spec *codec.Spec, src lane.Source, opts *ExportOptions) (ExportSummary, error) {
	e := &laneExport{fork: spec.Fork, columns: columnOptions{hints: opts.Columns}, meter: meter{dst: w}}
	if opts.Progress != nil {
		e.meter.report = func(at Progress) {
			at.Rows = e.rows.Load()
			opts.Progress(at)
		}
	}
	e.out = lane.NewOutput(&e.meter, opts.Gzip)
	e.part = e.out.NewPart()
	var err error
	if e.Writer, err = spec.NewWriter(e.part, opts.forWriter()); err != nil {
		return ExportSummary{}, err
	}
	ctx, e.cancel = context.WithCancelCause(ctx)
	defer e.cancel(nil)

	copied, err := table.Copy(ctx, e, table.SourceFunc(func(ctx context.Context) (table.Reader, error) {
		reader, err := src.Open(ctx)
		if err != nil {
			return nil, err
		}
		return &firstLane{Reader: reader, export: e, ctx: ctx}, nil
	}))
	return ExportSummary{Rows: e.rows.Load() + e.uncounted, Bytes: e.meter.Bytes, Notes: copied.Notes}, err
}

func (e *laneExport) BeginSet(set table.Set) (err error) {
	if e.set, _, err = e.columns.apply(set); err != nil {
		return err
	}
	return e.Writer.BeginSet(e.set)
}

func (e *laneExport) WriteRow(row table.Row) error {
	e.count(&e.uncounted)
	return e.Writer.WriteRow(row)
}

func (e *laneExport) count(uncounted *int64) {
	if *uncounted++; *uncounted == countEvery {
		e.rows.Add(countEvery)
		*uncounted = 0
	}
}

func (e *laneExport) Flush() error {
	if err := e.Writer.Flush(); err != nil {
		return err
	}
	if err := e.part.Flush(); err != nil {
		return err
	}
	if response, ok := e.meter.dst.(interface{ Flush() }); ok {
		e.out.Do(response.Flush)
	}
	return nil
}

func (e *laneExport) Finish() (table.Notes, error) {
	e.rows.Add(e.uncounted)
	e.uncounted = 0
	notes, err := finishPart(e.Writer, e.part)
	if err != nil {
		return notes, err
	}
	for _, more := range e.forkNotes {
		notes = codec.AddNotes(notes, more)
	}
	return notes, e.out.Finish()
}

func finishPart(w table.Writer, part *lane.Part) (table.Notes, error) {
	notes, err := w.Finish()
	if err != nil {
		return notes, err
	}
	return notes, part.Flush()
}

// start sets the other lanes going. The header and the first row are written
// before them, so that a fork's rows always follow a row.
func (e *laneExport) start(lanes []lane.Lane) error {
	if err := e.Flush(); err != nil {
		return err
	}
	e.forkNotes = make([]table.Notes, len(lanes))
	for i, rows := range lanes {
		e.others.Go(func() {
			var err error
			if e.forkNotes[i], err = e.copyLane(rows); err != nil {
				e.cancel(err)
			}
		})
	}
	return nil
}

func (e *laneExport) copyLane(rows lane.Lane) (table.Notes, error) {
	row, err := rows.Next()
	if err == io.EOF { // it never got a connection, and needs no buffers
		return table.Notes{}, nil
	}
	if err != nil {
		return table.Notes{}, err
	}
	part := e.out.NewPart()
	w := e.fork(e.Writer, part)
	defer w.Abandon()

	var uncounted int64
	for err = w.BeginSet(e.set); err == nil; row, err = rows.Next() {
		e.count(&uncounted)
		if err := w.WriteRow(row); err != nil {
			return table.Notes{}, err
		}
	}
	e.rows.Add(uncounted)
	if err != io.EOF {
		return table.Notes{}, err
	}
	return finishPart(w, part)
}

// A firstLane starts the other lanes after its first row, and ends after theirs.
type firstLane struct {
	table.Reader
	export  *laneExport
	ctx     context.Context
	waiting []lane.Lane
	hasRow  bool
	ended   bool // the other lanes have
}

func (r *firstLane) NextSet() (table.Set, error) {
	set, err := r.Reader.NextSet()
	if err == nil {
		r.waiting = lane.Take(r.Reader)
	}
	return set, err
}

func (r *firstLane) Next() (table.Row, error) {
	if r.hasRow && len(r.waiting) > 0 {
		if err := r.export.start(r.waiting); err != nil {
			return nil, err
		}
		r.waiting = nil
	}
	row, err := r.Reader.Next()
	r.hasRow = err == nil
	if err == io.EOF {
		r.export.others.Wait()
		if r.ended = true; r.ctx.Err() != nil {
			err = context.Cause(r.ctx)
		}
	}
	return row, err
}

func (r *firstLane) Close() error {
	if !r.ended {
		r.export.cancel(nil)
		r.export.others.Wait()
	}
	return r.Reader.Close()
}
