package pglock

import "errors"

// Reasons why a lock was not obtained.
var (
	// ErrHeld says that a call that does not wait found the lock held, or found
	// an earlier caller waiting for it.
	ErrHeld = errors.New("pglock: the lock is held")
	// ErrUnavailable says that the manager has no connection at present. It is
	// wrapped together with the reason.
	ErrUnavailable = errors.New("pglock: the database is unavailable")
	// ErrTooManyLocks says that the lock would exceed [Options.MaxLocks].
	ErrTooManyLocks = errors.New("pglock: too many locks")
)

// Reasons why a lock's context ended, as given by [context.Cause].
var (
	// ErrLost says that the lock can no longer be trusted. It is wrapped together
	// with the reason.
	ErrLost = errors.New("pglock: the lock was lost")
	// ErrUnlocked says that the lock was given up with [Lock.Unlock].
	ErrUnlocked = errors.New("pglock: the lock was unlocked")
	// ErrClosed says that the manager was closed. Calls to a closed manager fail
	// with it too.
	ErrClosed = errors.New("pglock: the manager is closed")
)

// Reasons why a server is refused.
var (
	// ErrStandby says that the server is a standby, whose advisory locks exclude
	// nobody on the primary or on another standby.
	ErrStandby = errors.New("pglock: the server is a standby, whose locks exclude nobody on the primary; connect to the primary")
	// ErrPooler says that the connection goes through a pooler. One that pools by
	// transaction can give two clients the same exclusive lock.
	ErrPooler = errors.New("pglock: the connection goes through a pooler, which may give two clients the same lock; " +
		"connect to PostgreSQL directly, or declare that the pooler pools by session")
)

var (
	errExpired   = errors.New("the server did not answer before the lease ran out")
	errNotHeld   = errors.New("the server did not hold a lock that it had granted")
	errNoRoom    = errors.New("every connection that MaxWaitConns allows is in use")
	errDismissed = errors.New("the connection is no longer needed")
)

// A lostError is the end of a session for any reason but Close.
type lostError struct{ reason error }

func (e *lostError) Error() string   { return ErrLost.Error() + ": " + e.reason.Error() }
func (e *lostError) Unwrap() []error { return []error{ErrLost, e.reason} }
