package pglock_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

// A convoy makes requests travel in one batch, in a known order, by holding up
// the reply to an earlier one.
type convoy struct {
	t     *testing.T
	m     *pglock.Manager
	proxy *pgtest.Proxy
	size  int
}

func newConvoy(t *testing.T, url string, opts pglock.Options) *convoy {
	proxy := pgtest.NewProxy(t, url)
	opts.Lease = time.Hour
	return &convoy{t: t, m: open(t, proxy.URL(), &opts), proxy: proxy}
}

func (c *convoy) gather() {
	l := hold(c.t, c.m, exclusive("obstacle"))
	c.proxy.Silence(pgtest.ToClient)
	c.size = 0
	c.unlock(l)
}

func (c *convoy) try(req pglock.Request) pending {
	req.NoWait = true
	defer c.grow()
	return start(c.t.Context(), c.m, req)
}

func (c *convoy) unlock(l *pglock.Lock) <-chan error {
	done := make(chan error, 1)
	go func() { done <- l.Unlock() }()
	c.grow()
	return done
}

func (c *convoy) grow() {
	c.size++
	eventually(c.t, "the request is queued", func() bool { return c.m.Unanswered() == c.size })
}

func (c *convoy) depart() { c.proxy.Resume() }

func TestRequestsTravelTogetherWithUnlocksFirst(t *testing.T) {
	db := newDatabase(t)
	c := newConvoy(t, db.url, pglock.Options{})
	db.exec(`SELECT pg_advisory_lock(2), pg_advisory_lock(4)`)
	old := hold(t, c.m, pglock.Request{Key: 9})

	c.gather()
	free, taken := c.try(pglock.Request{Key: 1}), c.try(pglock.Request{Key: 2})
	readers := []pending{c.try(pglock.Request{Key: 3, Shared: true}), c.try(pglock.Request{Key: 3, Shared: true})}
	refused := []pending{c.try(pglock.Request{Key: 4, Shared: true}), c.try(pglock.Request{Key: 4, Shared: true})}
	unlocked := c.unlock(old)
	c.depart()

	taken.failed(t, pglock.ErrHeld)
	refused[0].failed(t, pglock.ErrHeld)
	refused[1].failed(t, pglock.ErrHeld)
	locks := []*pglock.Lock{free.granted(t), readers[0].granted(t), readers[1].granted(t)}
	wantError(t, receive(t, unlocked), nil)

	const want = `EXECUTE pglock_survey('{9,1,2,3,3,4,4}','{u,x,x,s,j,s,j}')`
	if db.number(`SELECT count(*)`+fromManagers+` AND query = $1`, want) != 1 {
		t.Errorf("the manager's one connection did not last run %s", want)
	}
	for _, l := range locks {
		unlock(t, l)
	}
	db.exec(`SELECT pg_advisory_unlock_all()`)
	hold(t, c.m, pglock.Request{Key: 4, Shared: true})
	db.awaitLocks(1, 0)
}

func TestAFailedStatementKeepsOldLocksAndLeavesNoNewOnes(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, &pgtest.Options{Settings: map[string]string{
		"max_locks_per_transaction": "10", "max_connections": "10",
	}})
	// A join reads pg_locks, and so gives back one entry of the table when it fails.
	t.Run("with a join and pairs", func(t *testing.T) { overfillLockTable(t, server.URL(), shared("read"), true) })
	t.Run("with the table left full", func(t *testing.T) { overfillLockTable(t, server.URL(), shared("new"), false) })
}

func overfillLockTable(t *testing.T, url string, first pglock.Request, pairs bool) {
	db := observe(t, url)
	c := newConvoy(t, db.url, pglock.Options{})
	kept, reader := hold(t, c.m, exclusive("kept")), hold(t, c.m, shared("read"))
	old := hold(t, c.m, exclusive("old"))

	// Fill the lock table, and then make room for only a part of the batch.
	if _, err := db.conn.Exec(t.Context(), `SELECT pg_advisory_lock(-k) FROM generate_series(1, 1000000) k`); err == nil {
		t.Fatal("the lock table did not fill")
	}
	db.exec(`SELECT pg_advisory_unlock(-k) FROM generate_series(1, 40) k`)
	before := db.held()

	c.gather()
	callers := []pending{c.try(first)}
	for key := range int64(100) {
		callers = append(callers, c.try(pglock.Request{Key: key, Shared: key%2 == 0, IsPair: pairs && key%3 == 0}))
	}
	unlocked := c.unlock(old)
	c.depart()

	for _, p := range callers {
		err := receive(t, p).err
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || !strings.Contains(pgErr.Message, "out of shared memory") {
			t.Fatalf("error = %v, want the server's", err)
		}
	}
	wantError(t, receive(t, unlocked), nil)
	wantLive(t, kept)
	if held := db.held(); held != before-1 {
		t.Errorf("%d locks are held, want %d", held, before-1)
	}

	db.exec(`SELECT pg_advisory_unlock_all()`)
	unlock(t, kept)
	unlock(t, reader)
	hold(t, c.m, pglock.Request{Key: 0, Shared: true})
	db.awaitLocks(1, 0)
}

func TestACrowdLargerThanABatchSharesOneConnection(t *testing.T) {
	const crowd = 700
	db := newDatabase(t)
	c := newConvoy(t, db.url, pglock.Options{})
	c.gather()
	var callers []pending
	for key := range int64(crowd) {
		callers = append(callers, start(t.Context(), c.m, pglock.Request{Key: key}))
	}
	eventually(t, "all are queued", func() bool { return c.m.Unanswered() == 1+crowd })
	c.depart()
	for _, p := range callers {
		p.granted(t)
	}
	if held, conns := db.held(), db.connections(); held != crowd || conns != 1 {
		t.Errorf("%d locks on %d connections, want %d on 1", held, conns, crowd)
	}
}

// All but the last of a crowd's unlocks need no place in a batch.
func TestACrowdOfReadersUnlocksWithoutDelayOrBeingOvertaken(t *testing.T) {
	const crowd = 300
	unlockCrowd := func(t *testing.T, overtaker bool) {
		db := newDatabase(t)
		c := newConvoy(t, db.url, pglock.Options{})
		var readers []*pglock.Lock
		for range crowd {
			readers = append(readers, hold(t, c.m, shared("read")))
		}

		// The grant of a cancelled caller is unlocked behind the crowd.
		c.proxy.Silence(pgtest.ToClient)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := start(ctx, c.m, exclusive("a"))
		c.grow()
		cancel()
		cancelled.failed(t, context.Canceled)
		var unlocks []<-chan error
		for _, l := range readers {
			unlocks = append(unlocks, c.unlock(l))
		}
		if overtaker {
			next := c.try(shared("a"))
			c.depart()
			unlock(t, next.granted(t))
		}
		c.depart()

		for _, unlocked := range unlocks {
			wantError(t, receive(t, unlocked), nil)
		}
		db.awaitLocks(0, 0)
	}
	t.Run("alone", func(t *testing.T) { unlockCrowd(t, false) })
	t.Run("before a lock", func(t *testing.T) { unlockCrowd(t, true) })
}
