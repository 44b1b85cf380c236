package decant

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

const (
	// progressRows is how often the context and the progress are attended to.
	progressRows = 1024
	previewRows  = 5
)

// next returns the input's next row. A pass has read n before it.
func (im *importer) next(ctx context.Context, n int64) (table.Row, error) {
	if n%progressRows == 0 {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if im.opts.Progress != nil {
			read, size := im.input.Progress()
			im.opts.Progress(Progress{Rows: n, Bytes: read, Size: size})
		}
	}
	return im.input.Next()
}

// fileRows are a file's rows as pgload takes them. They are read in one pass,
// unless a value reads two ways or a row has to be found again.
type fileRows struct {
	*importer
	ctx       context.Context
	interrupt func()
	plan      *load.Plan
	rejects   *rejects // or nil

	read     int64 // rows in this pass
	vetoes   []load.Veto
	problems []ImportProblem // of the current row
	failure  ImportError
}

// load sends the rows to the table.
func (r *fileRows) load() error {
	if r.rejects != nil {
		if err := r.vet(); err != nil {
			return err
		}
	}
	result, err := r.plan.Load(r.session, r, r.opts.Replace)
	if err == nil {
		r.summary.Inserted, r.summary.Updated, r.summary.Deleted = result.Inserted, result.Updated, result.Deleted
		r.summary.Warnings = append(r.summary.Warnings, result.Warnings...)
		return nil
	}

	// The server stops at the first value that it refuses. Look for the others.
	_, refused := errors.AsType[*load.RowError](err)
	_, bad := errors.AsType[*ImportError](err)
	if (refused || bad) && r.plan.NeedsServer() && r.rejects == nil && r.rewind() == nil {
		first := r.failure
		r.failure = ImportError{}
		if all, ok := errors.AsType[*ImportError](r.check()); ok {
			return all
		}
		r.failure = first
	}
	return err
}

// check reads the rows as load does, and sends none to the table.
func (r *fileRows) check() error {
	err := r.vet()
	if err == nil && r.session != nil && r.opts.DryRun && len(r.opts.Upsert) > 0 {
		return r.plan.CheckKeys(r.session, r)
	}
	for buf := []byte(nil); err == nil; {
		buf, err = r.Append(buf[:0])
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// vet finds the values that the server would refuse.
func (r *fileRows) vet() (err error) {
	if !r.plan.NeedsServer() {
		return nil
	}
	vetter := r.plan.NewVetter(r.session)
	if err := r.eachRemaining(func(row table.Row) error { return vetter.Add(row, r.input.Row()) }); err != nil {
		return err
	}
	if r.vetoes, err = vetter.Finish(); err != nil {
		return err
	}
	return r.rewind()
}

// lookAhead shows the columns all their remaining values, and goes back to
// before the current row.
func (r *fileRows) lookAhead() error {
	current := r.read
	learners := slices.DeleteFunc(slices.Clone(r.plan.Fields), func(f load.Field) bool { return !f.Reader.Learns() })
	err := r.eachRemaining(func(row table.Row) error {
		for i := range learners {
			_, _ = learners[i].Reader.Read(row[learners[i].Source]) // a bad value is reported in its turn
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Rejects are without the rows that showed their decimal mark.
	r.plan.Settle(r.input.Detected().Delimiter == ';' || r.hasReasons)
	for err = r.rewind(); err == nil && r.read < current-1; {
		_, err = r.nextRow()
	}
	return unexpectedEnd(err)
}

// eachRemaining calls f for each row up to the end whose cells are in place.
func (r *fileRows) eachRemaining(f func(table.Row) error) error {
	for {
		row, err := r.nextRow()
		if err == nil && !r.isMisshapen() && !r.isStillShifted(row) {
			err = f(row)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *fileRows) nextRow() (table.Row, error) {
	row, err := r.next(r.ctx, r.read)
	r.read++
	return row, err
}

func (r *fileRows) rewind() error {
	r.read = 0
	return r.input.Rewind()
}

func unexpectedEnd(err error) error {
	if err == io.EOF {
		return errors.New("the file changed while it was being read")
	}
	return err
}

// Append appends the next good row. A bad one goes to the rejects. If there
// are none, no more rows are appended, and the rest are read for their problems.
func (r *fileRows) Append(dst []byte) ([]byte, error) {
	for {
		out, row, err := r.encodeNext(dst)
		switch {
		case err == io.EOF && len(r.failure.Problems) > 0:
			return dst, &r.failure
		case err != nil:
			return dst, err
		case len(r.problems) > 0 && r.rejects != nil:
			r.summary.Rejected++
			if err := r.rejects.write(row, r.input.Surplus(), r.problems); err != nil {
				return dst, err
			}
		case len(r.problems) > 0:
			r.failure.add(r.opts.Name, r.problems)
			if r.failure.Count > maxProblems && !r.opts.DryRun {
				r.failure.Partial = true
				return dst, &r.failure
			}
		default:
			if r.summary.Rows++; r.opts.DryRun && r.summary.Rows <= previewRows {
				r.preview(row)
			}
			if len(r.failure.Problems) == 0 {
				return out, nil
			}
		}
	}
}

// encodeNext appends the next row. If it leaves any problems, that is of no use.
func (r *fileRows) encodeNext(dst []byte) (out []byte, row table.Row, err error) {
	if row, err = r.nextRow(); err != nil {
		return dst, nil, err
	}
	r.problems = r.problems[:0]
	number := r.input.Row()
	if r.isMisshapen() { // so its cells may be in the wrong columns, and must teach nothing
		r.addInputFaults(row)
		return dst, row, nil
	}
	if r.isStillShifted(row) {
		r.problems = append(r.problems, ImportProblem{Row: number, Position: r.Position(number), Reason: row[len(row)-1].String()})
		return dst, row, nil
	}
	out, faults := r.plan.AppendRow(dst, row, number)
	if len(faults)+len(r.input.Faults())+len(r.vetoes) == 0 {
		return out, row, nil
	}

	r.addInputFaults(row)
	for _, fault := range faults {
		if errors.Is(fault.Err, interpret.ErrUndecided) {
			if err := r.lookAhead(); err != nil {
				return dst, nil, err
			}
			return r.encodeNext(dst)
		}
		if _, ok := errors.AsType[*interpret.AmbiguityError](fault.Err); ok {
			return dst, nil, load.Refuse("%s, column %q: %w", r.input.CellPosition(number, fault.Field.Source), fault.Field.Column.Name, fault.Err)
		}
		r.addProblem(row, fault.Field.Source, reasonOf(fault.Err))
	}
	i, _ := slices.BinarySearchFunc(r.vetoes, number, func(v load.Veto, row int64) int { return cmp.Compare(v.Row, row) })
	for ; i < len(r.vetoes) && r.vetoes[i].Row == number; i++ {
		r.addProblem(row, r.vetoes[i].Field.Source, r.vetoes[i].Err.Error())
	}
	return out, row, nil
}

// isMisshapen reports whether the current row is at fault as a whole.
func (r *fileRows) isMisshapen() bool {
	for _, fault := range r.input.Faults() {
		if fault.Column < 0 {
			return true
		}
	}
	return false
}

func (r *fileRows) addInputFaults(row table.Row) {
	for _, fault := range r.input.Faults() {
		if number := r.input.Row(); fault.Column < 0 {
			r.problems = append(r.problems, ImportProblem{Row: number, Position: r.Position(number), Reason: fault.Reason})
		} else {
			r.addProblem(row, fault.Column, fault.Reason)
		}
	}
}

// addProblem notes the first problem of a cell that is not skipped.
func (r *fileRows) addProblem(row table.Row, cell int, reason string) {
	column := r.summary.Columns[cell]
	if column.Name == "" || slices.ContainsFunc(r.problems, func(p ImportProblem) bool { return p.Column == column.Name }) {
		return
	}
	number := r.input.Row()
	r.problems = append(r.problems, ImportProblem{
		Row: number, Position: r.input.CellPosition(number, cell),
		Column: column.Name, Type: column.Type, Value: excerpt(row[cell]), Reason: reason,
	})
}

func reasonOf(err error) string {
	if errors.Is(err, interpret.ErrMismatch) {
		return ""
	}
	return err.Error()
}

func (r *fileRows) preview(row table.Row) {
	cells := make([]*string, len(r.plan.Fields))
	for i, f := range r.plan.Fields {
		if v, err := f.Reader.Read(row[f.Source]); err == nil && !v.IsNull() {
			cells[i] = new(v.String())
		}
	}
	r.summary.Preview = append(r.summary.Preview, cells)
}

// Number reads the file again, so that no pass has to keep a number for each row.
func (r *fileRows) Number(nth int64) (int64, error) {
	var buf []byte
	err := r.rewind()
	for err == nil && nth > 0 {
		if buf, _, err = r.encodeNext(buf[:0]); len(r.problems) == 0 {
			nth--
		}
	}
	return r.input.Row(), unexpectedEnd(err)
}

func (r *fileRows) Position(number int64) string { return r.input.RowPosition(number) }

func (r *fileRows) Interrupt() { r.interrupt() }
