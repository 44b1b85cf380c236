package pglock_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func sharing(req pglock.Request) pglock.Request {
	req.Shared = true
	return req
}

func TestAPairIsTheLockOfTwoIntegersAndNoOther(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	m := open(t, db.url, nil)
	for _, halves := range [][2]int32{{0, 0}, {1, 2}, {-1, 2}, {1, -2}, {math.MinInt32, math.MaxInt32}, {math.MaxInt32, math.MinInt32}} {
		pair := pglock.Pair(halves[0], halves[1])
		single := hold(t, m, pglock.Request{Key: pair.Key})
		for _, req := range []pglock.Request{pair, sharing(pair)} {
			db.exec(`SELECT pg_advisory_lock($1::int4, $2::int4)`, halves[0], halves[1])
			wantRefused(t, m, req)
			waiter := start(t.Context(), m, req)
			db.awaitLocks(2, 1)
			db.exec(`SELECT pg_advisory_unlock_all()`)
			l := waiter.granted(t)
			if db.number(`SELECT pg_try_advisory_lock($1::int4, $2::int4)::int`, halves[0], halves[1]) != 0 {
				t.Fatalf("another program got %v", halves)
			}
			unlock(t, l)
		}
		unlock(t, single)
		db.awaitLocks(0, 0)
	}
}

func TestAWriterQueuedForAPairHoldsUpOnlyThatPairsReaders(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	m := open(t, db.url, nil)
	pair, single := sharing(pglock.Pair(0, 7)), pglock.Request{Key: 7, Shared: true}
	hold(t, m, pair)
	hold(t, m, pair)
	hold(t, m, single)
	start(t.Context(), open(t, db.url, nil), pglock.Pair(0, 7))
	db.awaitLocks(2, 1)
	wantRefused(t, m, pair)
	hold(t, m, single)
}

func TestPairsAndSingleKeysShareABatch(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), &pglock.Options{Lease: time.Hour})
	db.exec(`SELECT pg_advisory_lock(0, 1), pg_advisory_lock(2)`)
	proxy.Silence(pgtest.ToServer)
	var calls []pending
	for i, req := range []pglock.Request{{Key: 9}, pglock.Pair(0, 1), {Key: 1}, sharing(pglock.Pair(0, 2)), {Key: 2}} {
		req.NoWait = true
		calls = append(calls, start(t.Context(), m, req))
		eventually(t, "the request is queued", func() bool { return m.Unanswered() == i+1 })
	}
	proxy.Resume()
	for i, want := range []error{nil, pglock.ErrHeld, nil, nil, pglock.ErrHeld} {
		calls[i].failed(t, want)
	}
}

func TestListShowsHoldersAndThenWaiters(t *testing.T) {
	t.Parallel()
	db, elsewhere := newDatabase(t), newDatabase(t)
	elsewhere.exec(`SELECT pg_advisory_lock(1)`)
	m := open(t, db.url, nil)
	hold(t, m, sharing(pglock.Pair(-1, 2)))
	db.exec(`SET application_name = 'old'; SELECT pg_advisory_lock(-5)`)
	start(t.Context(), m, pglock.Request{Key: -5})
	db.awaitLocks(2, 1)

	var got []pglock.Entry
	eventually(t, "the wait has lasted", func() bool {
		var err error
		got, err = pglock.List(t.Context(), db.conn)
		wantError(t, err, nil)
		return len(got) != 3 || got[1].Waited > 10*time.Millisecond
	})
	user := db.conn.Config().User
	want := []pglock.Entry{
		{Key: -5, User: user, Client: "127.0.0.1", Application: "old"},
		{Key: -5, Waiting: true, User: user, Client: "127.0.0.1", Application: "pglock"},
		{Key: pglock.Pair(-1, 2).Key, IsPair: true, Shared: true, User: user, Client: "127.0.0.1", Application: "pglock"},
	}
	if len(got) != 3 || got[0].PID != int(db.conn.PgConn().PID()) || got[1].Waited > 2*patience {
		t.Fatalf("got %+v", got)
	}
	got[0].PID, got[1].PID, got[2].PID, got[1].Waited = 0, 0, 0, 0
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
