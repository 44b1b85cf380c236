package pgsession

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// cancelRetry spaces out cancel requests. One that arrives just before
	// its statement starts is ignored, so it has to be repeated.
	cancelRetry = 250 * time.Millisecond
	// cancelGrace is how long the server has to obey.
	cancelGrace = 3 * time.Second
)

// A watcher turns the end of a context into cancel requests.
type watcher struct {
	caller    context.Context
	io        context.Context // ends when cancelling has failed
	interrupt context.CancelFunc
	giveUp    context.CancelFunc
	disarm    func() bool
	idle      chan struct{} // closed once no statement is running
	outcome   chan error    // what became of the cancel requests
}

func watch(ctx context.Context, conn *pgconn.PgConn) *watcher {
	w := &watcher{caller: ctx, idle: make(chan struct{}), outcome: make(chan error, 1)}
	w.io, w.giveUp = context.WithCancel(context.WithoutCancel(ctx))
	ctx, w.interrupt = context.WithCancel(ctx)
	w.disarm = context.AfterFunc(ctx, func() {
		err := w.cancelUntilIdle(conn)
		if err != nil {
			w.giveUp()
		}
		w.outcome <- err
	})
	return w
}

func (w *watcher) cancelUntilIdle(conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(w.io, cancelGrace)
	defer cancel()
	for {
		// CancelRequest returns once the server has acted on the request. If
		// it runs out of time instead, the request may yet hit somebody
		// else's statement, so the connection cannot be kept.
		err := conn.CancelRequest(ctx)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("cancelling the statement: %w", err)
		}
		select {
		case <-w.idle:
			return nil
		case <-time.After(cancelRetry):
		}
	}
}

// stop returns when no cancel request is under way or will be sent. An error
// means that the connection must not be used again.
func (w *watcher) stop() error {
	defer w.interrupt()
	if w.disarm() {
		return nil
	}
	close(w.idle)
	return <-w.outcome
}
