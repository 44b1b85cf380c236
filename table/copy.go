package table

import (
	"context"
	"io"
)

// A Summary says what [Copy] wrote.
type Summary struct {
	// Rows counts the rows of every set, without headers.
	Rows int64
	Notes
}

// Copy opens src and writes its sets and rows to dst. It finishes dst only if
// every row was read and src closed cleanly, and abandons it otherwise. With an
// error, the summary counts the rows that were handed to dst before it.
//
// Rows are flushed about a second after they are written, whether or not more
// come. While src keeps Copy waiting, that happens on another goroutine. Calls
// on dst never overlap, and a panic in one reaches Copy's caller.
func Copy(ctx context.Context, dst Writer, src Source) (Summary, error) {
	defer dst.Abandon()

	var summary Summary
	if err := copySets(ctx, dst, src, &summary.Rows); err != nil {
		return summary, err
	}
	var err error
	summary.Notes, err = dst.Finish()
	return summary, err
}

func copySets(ctx context.Context, dst Writer, src Source, rows *int64) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	reader, err := src.Open(ctx)
	if err != nil {
		return err
	}
	defer closeInto(&err, reader)
	timed := &timedWriter{dst: dst, fail: cancel}
	defer timed.stop(&err)

	for {
		set, err := reader.NextSet()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := timed.beginSet(set); err != nil {
			return err
		}
		if err := copyRows(ctx, timed, reader, rows); err != nil {
			return err
		}
	}
}

func copyRows(ctx context.Context, dst *timedWriter, src Reader, rows *int64) error {
	for ctx.Err() == nil {
		row, err := src.Next()
		if err == io.EOF {
			break // a source may answer the context's end by stopping early
		}
		if err != nil {
			return err
		}
		if err := dst.writeRow(row); err != nil {
			return err
		}
		*rows++
	}
	return context.Cause(ctx)
}

// closeInto closes r, and keeps its error unless there is an earlier one.
func closeInto(err *error, r Reader) {
	if closeErr := r.Close(); *err == nil {
		*err = closeErr
	}
}
