package pglock

import (
	"context"
	"sync"
)

// A Lock is one holding of an advisory lock. Once it has ended it stays ended.
// Its methods may be called concurrently.
type Lock struct {
	manager *Manager
	session *session
	key     key
	shared  bool

	ctx    context.Context
	cancel context.CancelCauseFunc
	token  int64

	unlockOnce sync.Once
	unlockErr  error
}

// Context returns a context for the work that the lock protects. It has the
// values of the context that the lock was asked for with, but not its deadline
// or cancellation. Its [context.Cause] matches [ErrLost], [ErrUnlocked] or
// [ErrClosed].
func (l *Lock) Context() context.Context { return l.ctx }

// Token returns the lock's fencing token, or 0 without [Options.Fencing]. It is
// greater than the token of every earlier holder that this lock excludes, so a
// resource that remembers the greatest token it has seen can refuse them.
func (l *Lock) Token() int64 { return l.token }

type tokenKey struct{}

// Token returns the [Lock.Token] of the lock that ctx came from, for a function
// that runs under [Manager.Do]. It returns 0 if there is none.
func Token(ctx context.Context) int64 {
	token, _ := ctx.Value(tokenKey{}).(int64)
	return token
}

// Unlock ends the lock's context and then releases the lock. It waits for the
// server, for less than a lease.
//
// An error matches [ErrLost] or [ErrClosed], and says that the lock may have
// ended before the work did. There is nothing to retry: the lock is released in
// any case. Later calls do nothing and return the same result.
func (l *Lock) Unlock() error {
	l.unlockOnce.Do(func() { l.unlockErr = l.unlock() })
	return l.unlockErr
}

func (l *Lock) unlock() error {
	l.cancel(ErrUnlocked)
	if err := l.session.detach(l); err != nil {
		return err
	}
	_, err := l.session.call(context.Background(), unlockOp(l.shared), l.key)
	if l.session.spare {
		l.manager.spares.put(l.session)
	}
	// The server has by now passed the lock to any process that was queued there,
	// so this manager's next caller cannot starve it.
	l.manager.gates.leave(l.key)
	return err
}
