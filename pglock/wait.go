package pglock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxPollPause = 500 * time.Millisecond
	// redialPause is how long callers poll after a spare could not be opened.
	redialPause = 2 * time.Second
	// maxQueueTime bounds one stay in the server's queue. A waiting statement has
	// a snapshot, which keeps VACUUM from removing any row that died after it.
	maxQueueTime = 5 * time.Minute
	// withdrawTimeout is how long a cancelled caller waits to see its backend go.
	withdrawTimeout = 250 * time.Millisecond
)

// worthWaiting reports whether a later attempt may do better.
func worthWaiting(err error) bool {
	return err != nil && (errors.Is(err, ErrHeld) || errors.Is(err, ErrUnavailable))
}

// wait obtains a lock whose first attempt failed with last.
func (m *Manager) wait(ctx context.Context, c claim, last error) (*Lock, error) {
	waitCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()

	l, err := m.keepTrying(waitCtx, c, &last)
	switch {
	case err == nil:
		return l, nil
	case m.life.Err() != nil:
		return nil, ErrClosed
	case ctx.Err() == nil:
		return nil, err
	case errors.Is(last, ErrUnavailable):
		return nil, fmt.Errorf("%w: %w", ctx.Err(), last)
	}
	return nil, ctx.Err()
}

// keepTrying waits in the server's queue when it can get a connection for that,
// and polls when it cannot. It keeps the latest obstacle in last.
func (m *Manager) keepTrying(ctx context.Context, c claim, last *error) (*Lock, error) {
	if c.Shared {
		scout := m.gates.scout(c.key())
		select {
		case scout <- struct{}{}:
			defer func() { <-scout }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if l, err := m.try(ctx, c); !worthWaiting(err) {
			return l, err // the scout before has been granted the lock, most likely
		}
	}

	pause := backoff{limit: maxPollPause}
	for {
		if errors.Is(*last, ErrHeld) {
			if s, err := m.spareSession(ctx); err == nil {
				if l, err := m.queue(ctx, s, c); !worthWaiting(err) {
					return l, err
				}
				pause.reset()
			}
		}
		if err := pause.sleep(ctx); err != nil {
			return nil, err
		}
		l, err := m.try(ctx, c)
		if !worthWaiting(err) {
			return l, err
		}
		*last = err
	}
}

// queue waits for the lock in the server's queue, on a spare session. It fails
// with ErrHeld if the caller should queue afresh.
func (m *Manager) queue(ctx context.Context, s *session, c claim) (*Lock, error) {
	stay, leave := context.WithTimeout(ctx, maxQueueTime)
	defer leave()
	go func() {
		m.watch(stay, s.conn.pid)
		leave()
	}()

	op := opWait
	if c.Shared {
		op = opWaitShared
	}
	l, err := m.take(stay, s, op, c)
	if err == nil {
		return l, nil
	}

	// A cancel may cross the grant, or land on a later statement. Ending the
	// backend settles both.
	s.dismiss()
	if stay.Err() != nil && ctx.Err() == nil {
		return nil, ErrHeld
	}
	return nil, err
}

// watch returns when ctx ends or a backend should stop waiting. A waiting
// connection can send no heartbeat, so once a lease another session looks at it
// from the server's side. If it is not in the queue, the network has swallowed
// its request or its grant. If somebody waits for its snapshot, that may be the
// lock's holder in CREATE INDEX CONCURRENTLY, and the two would wait for ever.
func (m *Manager) watch(ctx context.Context, pid int64) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(m.opts.Lease - rand.N(m.opts.Lease/2)): // so that waiters do not all connect at once
		}
		s, err := m.freeSession(ctx)
		if err != nil {
			continue
		}
		_, err = s.call(ctx, opProbe, key{n: pid})
		if s.spare {
			s.lose(errDismissed)
		}
		if errors.Is(err, ErrHeld) {
			return
		}
	}
}
