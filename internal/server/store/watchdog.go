package store

import (
	"context"
	"errors"
	"io"
	"time"
)

var errStalled = errors.New("the transfer stalled")

// A watchdog cancels a transfer that makes next to no progress. A fixed time
// limit would be too long for a dead server or too short for a large result.
type watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
	moved  int // since the timer was last set
}

func watch(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{timer: time.AfterFunc(stallTimeout, func() { cancel(errStalled) }), cancel: cancel}
}

// reader returns r, with what is read counting as progress.
func (w *watchdog) reader(r io.Reader) io.Reader { return io.TeeReader(r, w) }

func (w *watchdog) Write(p []byte) (int, error) {
	if w.moved += len(p); w.moved >= minProgress {
		w.moved = 0
		w.timer.Reset(stallTimeout)
	}
	return len(p), nil
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
