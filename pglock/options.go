package pglock

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"
)

// DefaultLease is the lease of a manager whose [Options] name none.
const DefaultLease = 30 * time.Second

const (
	minLease            = 100 * time.Millisecond
	maxLease            = time.Hour
	defaultMaxLocks     = 1000
	defaultMaxWaitConns = 8
)

// Options change a [Manager]. The zero value of each field gives its default.
type Options struct {
	// Lease is how long the server keeps the locks of a manager that it no
	// longer hears from. A holder that is cut off learns of it at least a quarter
	// of the lease earlier, and has that long to stop. The default is
	// [DefaultLease], and the range is 100 ms to one hour.
	Lease time.Duration

	// MaxLocks caps the keys that the manager holds or waits for at once. The
	// server keeps all locks in one table of fixed size, about 6,400 entries
	// unless max_locks_per_transaction was raised, and every client's queries fail
	// when it is full. The default is 1,000.
	MaxLocks int

	// MaxWaitConns caps the extra connections that wait in the server's queue. A
	// lock that is granted on one occupies it until Unlock. Callers that find them
	// all in use poll. The default is 8, and a negative number allows none.
	MaxWaitConns int

	// ConnPerLock gives each lock a connection of its own from its request until
	// Unlock, and keeps no other for longer than a lease. A program that takes one
	// lock at a time then needs one connection, even while it waits. There are at
	// most 1 + MaxWaitConns; a caller beyond them polls, or gets [ErrUnavailable].
	ConnPerLock bool

	// Fencing gives every lock a [Lock.Token], at the cost of one commit that
	// waits for the server's disk.
	Fencing bool

	// SessionPooler declares that any pooler on the way gives each client a server
	// connection of its own and resets it afterwards, as PgBouncer does with
	// pool_mode = session. Without it a pooler is refused with [ErrPooler].
	SessionPooler bool

	// Logger is told when a connection is lost, cannot be made, or is restored.
	// The default is silence.
	Logger *slog.Logger
}

// resolve checks the options, which may be nil, and fills in the defaults.
func (o *Options) resolve() (Options, error) {
	var r Options
	if o != nil {
		r = *o
	}
	r.Lease = cmp.Or(r.Lease, DefaultLease)
	r.MaxLocks = cmp.Or(r.MaxLocks, defaultMaxLocks)
	r.MaxWaitConns = cmp.Or(r.MaxWaitConns, defaultMaxWaitConns)
	r.Logger = cmp.Or(r.Logger, slog.New(slog.DiscardHandler))

	if r.Lease < minLease || r.Lease > maxLease {
		return r, fmt.Errorf("pglock: the lease is %v, but must be from %v to %v", r.Lease, minLease, maxLease)
	}
	if r.MaxLocks < 0 {
		return r, fmt.Errorf("pglock: MaxLocks is %d, but must be positive, or zero for the default", r.MaxLocks)
	}
	r.Lease = r.Lease.Truncate(time.Millisecond) // the server's unit
	return r, nil
}
