package table

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// flushInterval is short enough to keep a slow result from looking idle to a
	// proxy, and long enough to cost a fast one nothing.
	flushInterval = time.Second
	// flushGrace is how long a flush that is due waits for the next row, so that
	// it runs on the caller's goroutine unless the source is silent.
	flushGrace = 100 * time.Millisecond
)

var errFlushPanicked = errors.New("the writer panicked")

// A flushState says what a timedWriter's timer is waiting for.
type flushState int

const (
	flushed      flushState = iota // nothing, until a row is written
	ageing                         // the end of flushInterval
	due                            // the end of flushGrace
	setUnflushed                   // the end of flushInterval, for the rows of an earlier set
)

// A timedWriter flushes a Writer flushInterval after a row is written to it. A
// row pays for one uncontended lock, and never reads the clock.
type timedWriter struct {
	dst  Writer
	fail context.CancelCauseFunc // stops the source after the timer's flush has failed
	held bool                    // the caller's goroutine holds mu

	mu       sync.Mutex // held for every call on dst
	state    flushState
	timer    *time.Timer
	err      error // from the timer's flush
	panicked any   // likewise
}

func (w *timedWriter) beginSet(set Set) error {
	if err := w.lock(); err != nil {
		return err
	}
	if err := w.dst.BeginSet(set); err != nil {
		return err
	}
	if w.state != flushed {
		w.await(setUnflushed, flushInterval)
	}
	w.unlock()
	return nil
}

func (w *timedWriter) writeRow(row Row) error {
	if err := w.lock(); err != nil {
		return err
	}
	if err := w.dst.WriteRow(row); err != nil {
		return err
	}
	switch w.state {
	case flushed, setUnflushed: // a flush ends a writer's look-ahead, so each set gets a whole interval
		w.await(ageing, flushInterval)
	case due:
		w.await(ageing, flushInterval)
		if err := w.dst.Flush(); err != nil {
			return err
		}
	}
	w.unlock()
	return nil
}

// lock takes the writer from the timer. After an error or a panic the caller
// keeps it until stop, so that a writer that has failed is not flushed.
func (w *timedWriter) lock() error {
	w.mu.Lock()
	w.held = true
	return w.err
}

func (w *timedWriter) unlock() {
	w.held = false
	w.mu.Unlock()
}

func (w *timedWriter) await(state flushState, d time.Duration) {
	w.state = state
	if w.timer == nil {
		w.timer = time.AfterFunc(d, w.onTimer)
	} else {
		w.timer.Reset(d)
	}
}

func (w *timedWriter) onTimer() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.state {
	case ageing:
		w.await(due, flushGrace)
	case due, setUnflushed:
		w.state, w.err = flushed, errFlushPanicked
		defer func() {
			w.panicked = recover()
			if w.err != nil {
				w.fail(w.err)
			}
		}()
		w.err = w.dst.Flush()
	}
}

// stop waits for a flush that is under way, and allows no more. If the timer's
// flush failed, stop puts its error in err, or goes on with its panic.
func (w *timedWriter) stop(err *error) {
	if !w.held {
		w.mu.Lock()
	}
	defer w.mu.Unlock()
	w.state = flushed
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.panicked != nil {
		panic(w.panicked)
	}
	if w.err != nil {
		*err = w.err
	}
}
