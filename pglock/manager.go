package pglock

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Manager takes locks in one database, on connections of its own. A program
// needs only one, and its methods may be called concurrently.
//
// Locks are not re-entrant: a goroutine that asks for a lock that it holds waits
// for itself.
type Manager struct {
	config *pgconn.Config
	opts   Options
	gates  gates
	spares spares

	life  context.Context // ends on Close
	close context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup // added to under mu, and only while life lasts
	main    *session       // the latest, which may have ended; nil with ConnPerLock
	dialErr error          // why the last attempt to replace main failed
	dialed  chan struct{}  // closed and replaced after each such attempt
}

// Open connects to a database and returns a manager, which the caller must
// close. The connection string is any that pgx or pgxpool accepts, and ctx bounds
// only the connecting. The options may be nil.
func Open(ctx context.Context, connString string, opts *Options) (*Manager, error) {
	config, err := pgxpool.ParseConfig(connString)
	if err != nil {
		return nil, err
	}
	return OpenConfig(ctx, config.ConnConfig, opts)
}

// OpenConfig is [Open] for a configuration from [pgx.ParseConfig], or for the
// Config().ConnConfig of a pool.
func OpenConfig(ctx context.Context, config *pgx.ConnConfig, opts *Options) (*Manager, error) {
	resolved, err := opts.resolve()
	if err != nil {
		return nil, err
	}
	m := &Manager{config: config.Config.Copy(), opts: resolved, dialed: make(chan struct{})}
	if params := m.config.RuntimeParams; params != nil && params["application_name"] == "" {
		params["application_name"] = "pglock"
	}
	m.life, m.close = context.WithCancel(context.Background())
	m.gates = gates{limit: resolved.MaxLocks, closing: m.life.Done(), byKey: make(map[key]*gate)}
	m.spares.room = max(resolved.MaxWaitConns, 0) // besides the first

	first, err := m.connect(ctx, resolved.ConnPerLock)
	switch {
	case err != nil:
		m.close()
		return nil, err
	case resolved.ConnPerLock:
		m.spares.put(first)
	default:
		m.main = first
		m.running.Go(func() { m.stayConnected(first) })
	}
	return m, nil
}

// Close ends the context of every lock, then releases the locks and closes the
// connections. It does not wait for holders, so stop them first. Callers that
// are waiting fail with [ErrClosed], and so do later ones. Close may be repeated.
func (m *Manager) Close() {
	m.mu.Lock()
	m.close()
	m.mu.Unlock()
	m.running.Wait()
}

// Lock waits for the exclusive lock with the given name. See [Manager.Acquire].
func (m *Manager) Lock(ctx context.Context, name string) (*Lock, error) {
	return m.Acquire(ctx, Request{Key: Key(name)})
}

// TryLock is [Manager.Lock], but fails with [ErrHeld] or [ErrUnavailable]
// instead of waiting.
func (m *Manager) TryLock(ctx context.Context, name string) (*Lock, error) {
	return m.Acquire(ctx, Request{Key: Key(name), NoWait: true})
}

// LockShared is [Manager.Lock] for a lock that other shared callers may hold too.
func (m *Manager) LockShared(ctx context.Context, name string) (*Lock, error) {
	return m.Acquire(ctx, Request{Key: Key(name), Shared: true})
}

// TryLockShared is [Manager.TryLock] for a lock that other shared callers may
// hold too. It also fails while an exclusive caller is waiting.
func (m *Manager) TryLockShared(ctx context.Context, name string) (*Lock, error) {
	return m.Acquire(ctx, Request{Key: Key(name), Shared: true, NoWait: true})
}

// Acquire takes a lock, which the caller must unlock. Unless the request says
// otherwise it waits for other holders, and for the database if that is down.
//
// ctx bounds only the waiting. The lock outlives it, so that a holder that has
// been cancelled stays protected while it unwinds.
func (m *Manager) Acquire(ctx context.Context, req Request) (*Lock, error) {
	return m.acquire(ctx, claim{req, context.WithoutCancel(ctx)})
}

// Do waits for the exclusive lock with the given name and runs fn under it. See
// [Manager.Run].
func (m *Manager) Do(ctx context.Context, name string, fn func(context.Context) error) error {
	return m.Run(ctx, Request{Key: Key(name)}, fn)
}

// Run takes a lock, calls fn, and unlocks when fn returns or panics. The context
// given to fn ends with ctx, or when the lock is lost or the manager closed.
//
// Run returns fn's error. If the lock did not last until fn returned, the result
// also matches [ErrLost] or [ErrClosed], even when fn succeeded.
func (m *Manager) Run(ctx context.Context, req Request, fn func(context.Context) error) (err error) {
	l, err := m.acquire(ctx, claim{req, ctx})
	if err != nil {
		return err
	}
	defer func() {
		if ended := l.Unlock(); ended != nil && !errors.Is(err, ended) {
			err = errors.Join(ended, err)
		}
	}()
	return fn(l.ctx)
}

// A claim is a request, and the parent of the context that its lock will have.
type claim struct {
	Request
	parent context.Context
}

func (m *Manager) acquire(ctx context.Context, c claim) (*Lock, error) {
	if m.life.Err() != nil {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := m.gates.enter(ctx, c.Request); err != nil {
		return nil, err
	}
	l, err := m.try(ctx, c)
	if !c.NoWait && worthWaiting(err) {
		l, err = m.wait(ctx, c, err)
	}
	if err != nil {
		m.gates.leave(c.key())
	}
	return l, err
}

// try asks for the lock once.
func (m *Manager) try(ctx context.Context, c claim) (*Lock, error) {
	s, err := m.freeSession(ctx)
	if err != nil {
		return nil, err
	}
	op := opTry
	if c.Shared {
		op = opTryShared
	}
	l, err := m.take(ctx, s, op, c)
	switch {
	case err == nil || !s.spare:
	case errors.Is(err, ErrHeld):
		m.spares.put(s) // for the caller to wait on
	default:
		s.lose(errDismissed) // it may have an unlock on its way, which a wait must not join
	}
	return l, err
}

// take asks s for a lock, and makes a Lock of the grant.
func (m *Manager) take(ctx context.Context, s *session, op op, c claim) (*Lock, error) {
	if _, err := s.call(ctx, op, c.key()); err != nil {
		return nil, asUnavailable(err)
	}

	// A token is drawn under the lock, so tokens are in the order of the grants.
	// After a wait, either statement also proves that the lease is running.
	var token int64
	var err error
	switch {
	case m.opts.Fencing:
		token, err = s.call(ctx, opToken, key{})
		c.parent = context.WithValue(c.parent, tokenKey{}, token)
	case op.waits():
		_, err = s.call(ctx, opPing, key{})
	}
	if err != nil {
		s.post(unlockOp(c.Shared), c.key())
		return nil, asUnavailable(err)
	}

	l := &Lock{manager: m, session: s, key: c.key(), shared: c.Shared, token: token}
	l.ctx, l.cancel = context.WithCancelCause(c.parent)
	if err := s.attach(l); err != nil {
		l.cancel(err)
		return nil, asUnavailable(err)
	}
	return l, nil
}

// asUnavailable rewords the end of a session for a caller that had no lock to lose.
func asUnavailable(err error) error {
	if lost, ok := errors.AsType[*lostError](err); ok {
		return fmt.Errorf("%w: %w", ErrUnavailable, lost.reason)
	}
	return err
}
