package pglock_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func TestLocalWaitersAreServedInOrder(t *testing.T) {
	m := open(t, pgtest.URL(t), nil)
	first := hold(t, m, shared("a"))
	var line []pending
	for i, req := range []pglock.Request{exclusive("a"), shared("a"), shared("a"), exclusive("a"), shared("a")} {
		line = append(line, start(t.Context(), m, req))
		eventually(t, "the caller is queued", func() bool { return m.Queued(req.Key) == i+1 })
	}
	wantRefused(t, m, shared("a"))

	holders := []*pglock.Lock{first}
	for _, together := range []int{1, 2, 1, 1} {
		for _, l := range holders {
			unlock(t, l)
		}
		holders = nil
		for _, p := range line[:together] {
			holders = append(holders, p.granted(t))
		}
		line = line[together:]
		if n := m.Queued(pglock.Key("a")); n != len(line) {
			t.Fatalf("%d callers are queued, want %d", n, len(line))
		}
	}
}

func TestACancelledWriterLetsTheReadersBehindItIn(t *testing.T) {
	m := open(t, pgtest.URL(t), nil)
	hold(t, m, shared("a"))
	ctx, cancel := context.WithCancel(t.Context())
	writer := start(ctx, m, exclusive("a"))
	eventually(t, "the writer is queued", func() bool { return m.Queued(pglock.Key("a")) == 1 })
	reader := start(t.Context(), m, shared("a"))
	eventually(t, "the reader is queued", func() bool { return m.Queued(pglock.Key("a")) == 2 })
	cancel()
	writer.failed(t, context.Canceled)
	reader.granted(t)
}

func TestLocalWaitersCannotStarveAnotherProcess(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	l := hold(t, m, exclusive("a"))
	local := start(t.Context(), m, exclusive("a"))
	eventually(t, "the local caller is queued", func() bool { return m.Queued(pglock.Key("a")) == 1 })
	remote := start(t.Context(), open(t, db.url, nil), exclusive("a"))
	db.awaitLocks(1, 1)
	unlock(t, l)
	unlock(t, remote.granted(t))
	local.granted(t)
}

func TestALateReaderDoesNotPassAWriterQueuedInTheServer(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	const name = "test-key" // its key is negative, and has both halves set
	early := hold(t, m, shared(name))
	writer := start(t.Context(), open(t, db.url, nil), exclusive(name))
	db.awaitLocks(1, 1)

	wantRefused(t, m, shared(name))
	late := []pending{start(t.Context(), m, shared(name)), start(t.Context(), m, shared(name)), start(t.Context(), m, shared(name))}
	db.awaitLocks(1, 2) // the late readers have one place between them
	unlock(t, early)
	unlock(t, writer.granted(t))
	for _, p := range late {
		p.granted(t)
	}
}

func TestWaitingSendsNothingAndLeavesOtherLocksUsable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), &pglock.Options{Lease: time.Hour})
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), m, pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	unlock(t, hold(t, m, exclusive("other")))

	before := proxy.Bytes(pgtest.ToServer)
	time.Sleep(600 * time.Millisecond) // longer than any pause between polls
	if n := proxy.Bytes(pgtest.ToServer) - before; n != 0 {
		t.Errorf("sent %d bytes while waiting", n)
	}
	db.exec(`SELECT pg_advisory_unlock(1)`)
	unlock(t, waiter.granted(t))

	db.exec(`SELECT pg_advisory_lock(1)`)
	start(t.Context(), m, pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	if _, total := proxy.Connections(); total != 2 {
		t.Errorf("made %d connections, want the second wait to reuse the first's", total)
	}
}

func TestWaitersBeyondTheBoundPoll(t *testing.T) {
	for bound, conns := range map[int]int{2: 2, -1: 0} {
		db := newDatabase(t)
		proxy := pgtest.NewProxy(t, db.url)
		m := open(t, proxy.URL(), &pglock.Options{MaxWaitConns: bound})
		db.exec(`SELECT pg_advisory_lock(k) FROM generate_series(0, 4) k`)
		var waiters []pending
		for key := range int64(5) {
			waiters = append(waiters, start(t.Context(), m, pglock.Request{Key: key}))
		}
		db.awaitLocks(5, conns)
		time.Sleep(50 * time.Millisecond)
		db.exec(`SELECT pg_advisory_unlock_all()`)
		for _, p := range waiters {
			p.granted(t)
		}
		if _, total := proxy.Connections(); total != 1+conns {
			t.Errorf("made %d connections, want %d", total, 1+conns)
		}
	}
}

func TestAWaiterPollsWhenNoConnectionCanBeOpened(t *testing.T) {
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), nil)
	proxy.Refuse()
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), m, pglock.Request{Key: 1})
	sent := proxy.Bytes(pgtest.ToServer)
	eventually(t, "the waiter has polled a few times", func() bool { return proxy.Bytes(pgtest.ToServer) > sent+100 })
	db.exec(`SELECT pg_advisory_unlock(1)`)
	waiter.granted(t)
}

func TestAWaitOutlastsTheLeaseAndTheDatabasesTimeouts(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	for _, setting := range []string{"statement_timeout", "lock_timeout", "transaction_timeout"} {
		db.exec(`DO $$ BEGIN IF current_setting('` + setting + `', true) IS NOT NULL THEN
			EXECUTE format('ALTER DATABASE %I SET ` + setting + ` = 3000', current_database()); END IF; END $$`)
	}
	m := open(t, db.url, &pglock.Options{Lease: shortLease})
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), m, pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	pid := db.number(`SELECT pid` + fromLocks + ` AND NOT granted`)
	outlasted := time.Now().Add(shortLease)
	eventually(t, "the wait has outlasted the lease", func() bool {
		return time.Now().After(outlasted) && db.number(`SELECT count(*)`+fromLocks+` AND now() - waitstart > $1`, shortLease) == 1
	})
	db.exec(`SELECT pg_advisory_unlock(1)`)

	l := waiter.granted(t)
	db.awaitHeartbeat(l, 0)
	if holder := db.number(`SELECT pid` + fromLocks); holder != pid {
		t.Error("the waiter lost its place in the queue")
	}
	unlock(t, l)
}

func TestAGrantIsNotTrustedUntilALaterStatementIsAnswered(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), open(t, proxy.URL(), &pglock.Options{Lease: time.Hour}), pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	proxy.SilenceAfter(pgtest.ToServer, 1)
	db.exec(`SELECT pg_advisory_unlock(1)`)
	eventually(t, "the waiter sends a statement", func() bool { return proxy.Silent(pgtest.ToServer) })
	select {
	case o := <-waiter:
		t.Fatalf("Acquire returned %v before the answer", o.err)
	case <-time.After(200 * time.Millisecond):
	}
	proxy.Resume()
	unlock(t, waiter.granted(t))
}

func TestAnUnusedWaitingConnectionClosesAndMakesRoom(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	m := open(t, db.url, &pglock.Options{Lease: shortLease, MaxWaitConns: 1})
	for range 2 {
		eventually(t, "one connection is left", func() bool { return db.connections() == 1 })
		db.exec(`SELECT pg_advisory_lock(1)`)
		waiter := start(t.Context(), m, pglock.Request{Key: 1})
		db.awaitLocks(1, 1)
		db.exec(`SELECT pg_advisory_unlock(1)`)
		unlock(t, waiter.granted(t))
	}
}

func TestACancelledWaitLeavesTheQueueAndItsConnectionIsNotReused(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	other := hold(t, m, exclusive("other"))
	db.exec(`SELECT pg_advisory_lock(1)`)
	ctx, cancel := context.WithCancel(t.Context())
	waiter := start(ctx, m, pglock.Request{Key: 1})
	db.awaitLocks(2, 1)
	cancel()
	waiter.failed(t, context.Canceled)
	db.awaitLocks(2, 0)
	eventually(t, "the connection closes", func() bool { return db.connections() == 1 })
	wantLive(t, other)
}

func TestAWaiterLeavesTheQueueEvenIfItsCancelIsLost(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	db.exec(`SELECT pg_advisory_lock(1)`)
	ctx, cancel := context.WithCancel(t.Context())
	waiter := start(ctx, open(t, proxy.URL(), nil), pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	proxy.Refuse()
	cancel()
	waiter.failed(t, context.Canceled)
	db.awaitLocks(1, 0)
}

func TestACancellationThatCrossesTheGrantLeavesNoLock(t *testing.T) {
	for _, waits := range []bool{false, true} {
		t.Run("waits="+strconv.FormatBool(waits), func(t *testing.T) {
			db := newDatabase(t)
			proxy := pgtest.NewProxy(t, db.url)
			m := open(t, proxy.URL(), &pglock.Options{Lease: time.Hour})
			other := hold(t, m, exclusive("other"))
			ctx, cancel := context.WithCancel(t.Context())
			var caller pending
			if waits {
				db.exec(`SELECT pg_advisory_lock(1)`)
				caller = start(ctx, m, pglock.Request{Key: 1})
				db.awaitLocks(2, 1)
				proxy.Silence(pgtest.ToClient)
				db.exec(`SELECT pg_advisory_unlock(1)`)
			} else {
				proxy.Silence(pgtest.ToClient)
				caller = start(ctx, m, pglock.Request{Key: 1})
			}
			db.awaitLocks(2, 0)
			cancel()
			caller.failed(t, context.Canceled)
			proxy.Resume()
			db.awaitLocks(1, 0)
			wantLive(t, other)
		})
	}
}

// eachWayToWait runs a test with and without ConnPerLock.
func eachWayToWait(t *testing.T, test func(*testing.T, *pglock.Options)) {
	t.Parallel()
	for _, perLock := range []bool{false, true} {
		t.Run("ConnPerLock="+strconv.FormatBool(perLock), func(t *testing.T) {
			t.Parallel()
			test(t, &pglock.Options{Lease: shortLease, ConnPerLock: perLock})
		})
	}
}

func TestAWaiterWhoseConnectionGoesSilentQueuesAgain(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, opts *pglock.Options) {
		db := newDatabase(t)
		proxy := pgtest.NewProxy(t, db.url)
		db.exec(`SELECT pg_advisory_lock(1)`)
		waiter := start(t.Context(), open(t, proxy.URL(), opts), pglock.Request{Key: 1})
		db.awaitLocks(1, 1)
		proxy.SilencePresent()
		defer proxy.Cut() // so that Close need not wait for an answer
		db.exec(`SELECT pg_advisory_unlock(1)`)
		waiter.granted(t)
	})
}

func TestAWaiterDoesNotBlockItsHoldersConcurrentIndex(t *testing.T) {
	eachWayToWait(t, func(t *testing.T, opts *pglock.Options) {
		db := newDatabase(t)
		db.exec(`SET statement_timeout = '30s'; CREATE TABLE t (n int)`)
		l := hold(t, open(t, db.url, nil), exclusive("migrate"))
		waiter := start(t.Context(), open(t, db.url, opts), exclusive("migrate"))
		db.awaitLocks(1, 1)
		db.exec(`CREATE INDEX CONCURRENTLY ON t (n)`)
		unlock(t, l)
		waiter.granted(t)
	})
}
