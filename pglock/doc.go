// Package pglock is a distributed lock on PostgreSQL's advisory locks, whose
// holder knows when it has lost it.
//
//	locks, err := pglock.Open(ctx, connString, nil)
//	...
//	defer locks.Close()
//	err = locks.Do(ctx, "nightly", work) // work's context ends if the lock is lost
//
// [Manager.Do] suits most uses, leader election among them. [Manager.Lock] and
// [Manager.TryLock] return a [Lock] to hold across calls, and have shared forms.
// [Manager.Acquire] and [Manager.Run] take a [Request], for integer keys for a
// [Pair] of integers, and for any mix of shared and not waiting. It needs
// PostgreSQL 14 or later, and no table, extension or privilege.
//
// Two functions need no manager. [AcquireInTx] takes a lock that ends with the
// caller's transaction, and [List] shows holders and waiters. The rest of this
// comment is about a manager's locks.
//
// # Model
//
// A lock is a session-level advisory lock, so it excludes every other client that
// uses the same [Key] in the same database. A manager keeps all its locks on one
// connection, and requests that arrive together share a round trip. Within a
// manager, callers of a key are served in order of arrival, and each goes to the
// server afresh, behind any process that is queued there. A shared caller does not
// pass an exclusive one that is queued before it, in its own manager or in the
// server.
//
// A caller that must wait does so in the server's queue, on one of a few extra
// connections, and is woken by the grant. Beyond [Options.MaxWaitConns] callers
// poll, up to half a second apart, and have no place in that queue. With
// [Options.ConnPerLock] every lock has such a connection, and there is no other.
//
// # The timing rule
//
// A connection is a lease of length T, [Options.Lease]. The server ends a
// connection that has been idle for T, and the manager sends a heartbeat after
// T/4 of quiet. If the last statement that was answered was sent at time t, then
//
//	at t + 3T/4   the locks' contexts end with ErrLost, on a timer that no I/O delays;
//	after t + T   the server may give the locks to somebody else.
//
// So a holder that is cut off has T/4 in which to stop. The rule needs clocks that
// run at about the same rate, and does not need them to agree.
//
// # Failures
//
// The old holder's context ends before anyone else is granted the lock when:
//
//   - It unlocks, or its manager is closed.
//   - The network goes silent in either direction, or the server stalls.
//
// If the holder's process dies, the server frees its locks as soon as the
// connection closes, and after T if it never hears of that. One caller's
// cancellation or failed statement costs no other caller its lock.
//
// In these cases the lock is free before its holder can know, so two may work at once:
//
//   - The backend is terminated, or the server restarts or crashes. The context
//     ends as soon as the news arrives.
//   - A proxy closes the connection. If it closes only the server's side, the
//     context ends within 3T/4.
//   - A standby is promoted. It has none of the old primary's locks, and a holder
//     that can still reach the old primary is never told.
//   - The holder is paused for longer than T/4, as in a stopped process or a
//     suspended machine, or it does not stop when its context ends.
//
// Where that would do damage, set [Options.Fencing], and have the protected
// resource refuse a [Lock.Token] lower than one that it has seen. Tokens keep
// growing across a crash. They do across a failover only if replication is
// synchronous, and not across a restore from a dump.
//
// After a loss the manager reconnects, with backoff. It never takes a lost lock
// again by itself.
//
// # Limits
//
// Locks are per database, not per server. They are not re-entrant, and deadlocks
// are not detected: take several locks in a fixed order, or with a deadline.
// A standby is refused with [ErrStandby], and a pooler with [ErrPooler] unless
// [Options.SessionPooler] is set.
//
// The package writes its own messages on connections that pgx opens, because
// pgx's calls can neither keep a read pending nor be left without closing the
// connection.
package pglock
