package pglock_test

import (
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func TestWithConnPerLockOneConnectionTriesWaitsAndHolds(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), &pglock.Options{ConnPerLock: true, MaxWaitConns: -1, Lease: time.Hour})
	for _, req := range []pglock.Request{{Key: 1}, {Key: 1, Shared: true}} {
		db.exec(`SELECT pg_advisory_lock(1)`)
		wantRefused(t, m, req)
		waiter := start(t.Context(), m, req)
		db.awaitLocks(1, 1)
		_, err := m.TryLock(t.Context(), "another")
		wantError(t, err, pglock.ErrUnavailable)
		db.exec(`SELECT pg_advisory_unlock(1)`)
		unlock(t, waiter.granted(t))
	}
	if _, total := proxy.Connections(); total != 1 {
		t.Errorf("made %d connections", total)
	}

	l := hold(t, m, exclusive("a"))
	proxy.Cut()
	wantError(t, awaitEnd(t, l.Context()), pglock.ErrLost)
	start(t.Context(), m, exclusive("a")).granted(t)
}

func TestWithConnPerLockAFullServerIsWaitedFor(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	role := db.conn.Config().Database + "_role"
	db.exec(`CREATE ROLE ` + role + ` LOGIN PASSWORD 'secret' CONNECTION LIMIT 1`)
	u := parseURL(t, db.url)
	u.User = url.UserPassword(role, "secret")
	m := open(t, u.String(), &pglock.Options{ConnPerLock: true})
	hold(t, m, exclusive("a"))

	_, err := m.TryLock(t.Context(), "b")
	if full, ok := errors.AsType[*pgconn.PgError](err); !ok || full.Code != "53300" || !errors.Is(err, pglock.ErrUnavailable) {
		t.Fatalf("TryLock: %v", err)
	}
	waiter := start(t.Context(), m, exclusive("b"))
	db.exec(`ALTER ROLE ` + role + ` CONNECTION LIMIT 2`)
	waiter.granted(t)
}
