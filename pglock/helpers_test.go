package pglock_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

const (
	// patience bounds every wait for something that must happen.
	patience = 30 * time.Second
	// shortLease is for tests that outlast a lease. It leaves a loaded machine two
	// seconds in which to answer a heartbeat.
	shortLease = 4 * time.Second
)

func TestMain(m *testing.M) {
	if url := os.Getenv(counterURLVariable); url != "" {
		os.Exit(incrementCounter(url))
	}
	// Most parallel tests wait for a lease to run out, and need no core of their own.
	if err := flag.Set("test.parallel", "32"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(pgtest.Wrap(m))
}

func open(t testing.TB, url string, opts *pglock.Options) *pglock.Manager {
	t.Helper()
	m, err := pglock.Open(t.Context(), url, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func exclusive(name string) pglock.Request { return pglock.Request{Key: pglock.Key(name)} }
func shared(name string) pglock.Request    { return pglock.Request{Key: pglock.Key(name), Shared: true} }

// hold takes a lock that must be free.
func hold(t testing.TB, m *pglock.Manager, req pglock.Request) *pglock.Lock {
	t.Helper()
	req.NoWait = true
	l, err := m.Acquire(t.Context(), req)
	if err != nil {
		t.Fatalf("taking %+v: %v", req, err)
	}
	return l
}

func wantRefused(t testing.TB, m *pglock.Manager, req pglock.Request) {
	t.Helper()
	req.NoWait = true
	_, err := m.Acquire(t.Context(), req)
	wantError(t, err, pglock.ErrHeld)
}

func unlock(t testing.TB, l *pglock.Lock) {
	t.Helper()
	if err := l.Unlock(); err != nil {
		t.Fatalf("Unlock: %v", err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func wantLive(t testing.TB, l *pglock.Lock) {
	t.Helper()
	if err := context.Cause(l.Context()); err != nil {
		t.Fatalf("the lock ended: %v", err)
	}
}

// awaitEnd waits for a context to end, and returns its cause.
func awaitEnd(t testing.TB, ctx context.Context) error { //nolint:revive // The context is the subject.
	t.Helper()
	receive(t, ctx.Done())
	return context.Cause(ctx)
}

func receive[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

func eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !cond(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// A pending is a call of Acquire in the background.
type pending chan outcome

type outcome struct {
	lock *pglock.Lock
	err  error
}

func start(ctx context.Context, m *pglock.Manager, req pglock.Request) pending {
	p := make(pending, 1)
	go func() {
		l, err := m.Acquire(ctx, req)
		p <- outcome{l, err}
	}()
	return p
}

func (p pending) granted(t testing.TB) *pglock.Lock {
	t.Helper()
	o := receive(t, p)
	if o.err != nil {
		t.Fatalf("Acquire: %v", o.err)
	}
	return o.lock
}

func (p pending) failed(t testing.TB, want error) {
	t.Helper()
	wantError(t, receive(t, p).err, want)
}

// A database is seen from outside any manager.
type database struct {
	t    testing.TB
	url  string
	conn *pgx.Conn
}

func newDatabase(t testing.TB) *database { return observe(t, pgtest.URL(t)) }

func observe(t testing.TB, url string) *database {
	return &database{t, url, pgtest.ConnectTo(t, url)}
}

func (db *database) exec(sql string, args ...any) {
	db.t.Helper()
	if _, err := db.conn.Exec(db.t.Context(), sql, args...); err != nil {
		db.t.Fatal(err)
	}
}

func (db *database) number(sql string, args ...any) (n int) {
	db.t.Helper()
	if err := db.conn.QueryRow(db.t.Context(), sql, args...).Scan(&n); err != nil {
		db.t.Fatal(err)
	}
	return n
}

const (
	fromLocks = ` FROM pg_locks WHERE locktype = 'advisory'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	fromManagers = ` FROM pg_stat_activity WHERE application_name = 'pglock' AND datname = current_database()`
)

func (db *database) held() int { return db.number(`SELECT count(*)` + fromLocks + ` AND granted`) }
func (db *database) waiting() int {
	return db.number(`SELECT count(*)` + fromLocks + ` AND NOT granted`)
}
func (db *database) connections() int { return db.number(`SELECT count(*)` + fromManagers) }

// awaitHeartbeat waits until the holder of the one lock is heard from later
// than d from now. It fails at once if l ends.
func (db *database) awaitHeartbeat(l *pglock.Lock, d time.Duration) {
	db.t.Helper()
	const heard = `SELECT count(*) FROM pg_stat_activity WHERE state_change > $1 AND pid IN (SELECT pid` + fromLocks + `)`
	after := time.Now().Add(d)
	eventually(db.t, "the server gets a heartbeat", func() bool {
		wantLive(db.t, l)
		return time.Now().After(after) && db.number(heard, after) == 1
	})
}

func (db *database) awaitLocks(held, waiting int) {
	db.t.Helper()
	eventually(db.t, "pg_locks has the expected holders and waiters", func() bool {
		return db.held() == held && db.waiting() == waiting
	})
}
