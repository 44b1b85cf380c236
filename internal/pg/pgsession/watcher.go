package pgsession

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// cancelDelay lets a statement that is nearly done end without a request.
	cancelDelay = 20 * time.Millisecond
	// cancelRetry spaces out cancel requests. One that arrives just before
	// its statement starts is ignored, so it has to be repeated.
	cancelRetry = 250 * time.Millisecond
	// cancelGrace is how long the server has to obey.
	cancelGrace = 3 * time.Second
	// cancelTransit is the least time allowed for a request to pass a proxy
	// that has already acknowledged it, as Neon's does.
	cancelTransit = time.Second
)

// A watcher turns the end of a context into cancel requests.
type watcher struct {
	caller    context.Context
	io        context.Context // ends when cancelling has failed
	giveUp    context.CancelFunc
	conn      *pgconn.PgConn
	disarm    func() bool    // stops the caller's context from calling cancel
	arrived   atomic.Bool    // a request has ended a statement
	idle      chan struct{}  // closed once no statement is running
	cancelled sync.WaitGroup // done when cancel has returned
	outcome   error          // what became of the cancel requests
}

func watch(ctx context.Context, conn *pgconn.PgConn) *watcher {
	w := &watcher{caller: ctx, conn: conn, idle: make(chan struct{})}
	w.io, w.giveUp = context.WithCancel(context.WithoutCancel(ctx))
	w.cancelled.Add(1)
	w.disarm = context.AfterFunc(ctx, w.cancel)
	return w
}

// interrupt does what the end of the caller's context would.
func (w *watcher) interrupt() {
	if w.disarm() {
		go w.cancel()
	}
}

func (w *watcher) cancel() {
	defer w.cancelled.Done()
	w.outcome = w.cancelUntilIdle()
	if w.outcome != nil {
		w.giveUp()
	}
}

// note records whether err is the answer to a cancel request. A COPY that the
// client abandons has the same code, from another routine.
func (w *watcher) note(err error) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == pgerrcode.QueryCanceled && e.Routine == "ProcessInterrupts" {
		w.arrived.Store(true)
	}
}

func (w *watcher) cancelUntilIdle() error {
	ctx, cancel := context.WithTimeout(w.io, cancelGrace)
	defer cancel()
	var first, last time.Time
	sent := 0
	for pause := cancelDelay; !w.idleWithin(pause); pause = cancelRetry {
		// If CancelRequest runs out of time, the request may yet hit somebody
		// else's statement, so the connection cannot be kept.
		err := w.conn.CancelRequest(ctx)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("cancelling the statement: %w", err)
		}
		last = time.Now()
		if sent == 0 {
			first = last
		}
		sent++
	}
	if sent == 0 || sent == 1 && w.arrived.Load() {
		return nil
	}
	// A request may still be on its way. An idle backend ignores it, so stay
	// idle for longer than the first one can have taken.
	transit := max(cancelTransit, time.Since(first)+cancelRetry)
	time.Sleep(time.Until(last.Add(transit)))
	return nil
}

func (w *watcher) idleWithin(d time.Duration) bool {
	select {
	case <-w.idle:
		return true
	case <-time.After(d):
		return false
	}
}

// stop returns when no cancel request is under way or will be sent. An error
// means that the connection must not be used again.
func (w *watcher) stop() error {
	if w.disarm() {
		return nil
	}
	close(w.idle)
	w.cancelled.Wait()
	return w.outcome
}
