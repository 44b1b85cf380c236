package pglock_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
	"github.com/decant-db/decant/pool/pooltest"
)

func TestANameExcludesOtherClientsOfItsFNVHash(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	db.exec(`SELECT pg_advisory_lock(-8571056458571921465)`)
	_, err := m.TryLock(t.Context(), "test-key")
	wantError(t, err, pglock.ErrHeld)

	db.exec(`SELECT pg_advisory_unlock_all()`)
	if _, err := m.Lock(t.Context(), "test-key"); err != nil {
		t.Fatal(err)
	}
	if db.number(`SELECT pg_try_advisory_lock(-8571056458571921465)::int`) != 0 {
		t.Error("another client took the lock too")
	}
}

func TestEveryIntegerIsAKey(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	for _, key := range []int64{0, 1, -1, 1 << 32, math.MaxInt64, math.MinInt64} {
		l := hold(t, m, pglock.Request{Key: key})
		if db.number(`SELECT pg_try_advisory_lock($1::bigint)::int`, key) != 0 {
			t.Errorf("another client took %d too", key)
		}
		unlock(t, l)
	}
	if n := db.held(); n != 0 {
		t.Errorf("%d locks are left", n)
	}
}

func TestOnlySharedLocksAreHeldTogether(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	for name, rival := range map[string]*pglock.Manager{"same manager": m, "another manager": open(t, db.url, nil)} {
		t.Run(name, func(t *testing.T) {
			writer := hold(t, m, exclusive("a"))
			wantRefused(t, rival, exclusive("a"))
			wantRefused(t, rival, shared("a"))
			unlock(t, writer)

			first, err := m.LockShared(t.Context(), "a")
			if err != nil {
				t.Fatal(err)
			}
			second, err := rival.TryLockShared(t.Context(), "a")
			if err != nil {
				t.Fatal(err)
			}
			wantRefused(t, rival, exclusive("a"))
			unlock(t, first)
			if n := db.held(); n != 1 {
				t.Errorf("the server has %d holders, want the second", n)
			}
			wantRefused(t, m, exclusive("a"))
			unlock(t, second)
			unlock(t, hold(t, rival, exclusive("a")))
		})
	}
}

func TestLocksArePerDatabase(t *testing.T) {
	hold(t, open(t, pgtest.URL(t), nil), exclusive("a"))
	hold(t, open(t, pgtest.URL(t), nil), exclusive("a"))
}

func TestALockKeepsTheCallersValuesAndOutlivesItsContext(t *testing.T) {
	type key struct{}
	db := newDatabase(t)
	ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), key{}, "value"), time.Hour)
	l, err := open(t, db.url, nil).Lock(ctx, "a")
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	wantLive(t, l)
	if _, ok := l.Context().Deadline(); ok || l.Context().Value(key{}) != "value" || db.held() != 1 {
		t.Errorf("deadline %v, value %v, %d held", ok, l.Context().Value(key{}), db.held())
	}
	unlock(t, l)
	wantError(t, context.Cause(l.Context()), pglock.ErrUnlocked)
}

func TestTheContextEndsBeforeTheServerLetsGo(t *testing.T) {
	for want, end := range map[error]func(*pglock.Manager, *pglock.Lock){
		pglock.ErrUnlocked: func(_ *pglock.Manager, l *pglock.Lock) { _ = l.Unlock() },
		pglock.ErrClosed:   func(m *pglock.Manager, _ *pglock.Lock) { m.Close() },
	} {
		db := newDatabase(t)
		proxy := pgtest.NewProxy(t, db.url)
		m := open(t, proxy.URL(), nil)
		l := hold(t, m, exclusive("a"))
		proxy.Silence(pgtest.ToServer)
		go end(m, l)
		wantError(t, awaitEnd(t, l.Context()), want)
		if db.held() != 1 {
			t.Error("the server let go first")
		}
		proxy.Resume()
		db.awaitLocks(0, 0)
	}
}

func TestARepeatedUnlockLeavesTheNextHolderAlone(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	first := hold(t, m, exclusive("a"))
	unlock(t, first)
	second := hold(t, m, exclusive("a"))
	unlock(t, first)
	wantLive(t, second)
	wantRefused(t, m, exclusive("a"))
	if db.held() != 1 {
		t.Error("the server let go")
	}
}

func TestDoKeepsTheLockWhileACancelledFunctionUnwinds(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := m.Do(ctx, "a", func(ctx context.Context) error {
		cancel()
		err := awaitEnd(t, ctx)
		wantRefused(t, m, exclusive("a"))
		if db.held() != 1 {
			t.Error("the server let go")
		}
		return err
	})
	if !errors.Is(err, context.Canceled) || errors.Is(err, pglock.ErrLost) || db.held() != 0 {
		t.Errorf("error %v, %d held", err, db.held())
	}
}

func TestDoUnlocksAfterAPanic(t *testing.T) {
	m := open(t, pgtest.URL(t), nil)
	defer func() {
		if recover() != "boom" {
			t.Error("the panic was swallowed")
		}
		hold(t, m, exclusive("a"))
	}()
	_ = m.Do(t.Context(), "a", func(context.Context) error { panic("boom") })
}

func TestDoReportsALossWhateverTheFunctionReturns(t *testing.T) {
	db := newDatabase(t)
	m := open(t, db.url, nil)
	for _, result := range []error{nil, context.Canceled} {
		err := m.Do(t.Context(), "a", func(ctx context.Context) error {
			db.exec(`SELECT pg_terminate_backend(pid)` + fromLocks)
			wantError(t, awaitEnd(t, ctx), pglock.ErrLost)
			return result
		})
		wantError(t, err, pglock.ErrLost)
		if result != nil {
			wantError(t, err, result)
		}
	}
}

func TestCloseEndsHoldersAndWaitersAndLeavesNothing(t *testing.T) {
	pooltest.CheckLeaks(t)
	db := newDatabase(t)
	m := open(t, db.url, nil)
	db.exec(`SELECT pg_advisory_lock(1)`)
	l := hold(t, m, exclusive("a"))
	local, remote := start(t.Context(), m, exclusive("a")), start(t.Context(), m, pglock.Request{Key: 1})
	db.awaitLocks(2, 1)
	eventually(t, "the local caller is queued", func() bool { return m.Queued(pglock.Key("a")) == 1 })

	m.Close()
	wantError(t, context.Cause(l.Context()), pglock.ErrClosed)
	if held, waiting := db.held(), db.waiting(); held != 1 || waiting != 0 {
		t.Errorf("%d held and %d waiting, want only the other client's lock", held, waiting)
	}
	local.failed(t, pglock.ErrClosed)
	remote.failed(t, pglock.ErrClosed)
	wantError(t, l.Unlock(), pglock.ErrClosed)
	start(t.Context(), m, exclusive("b")).failed(t, pglock.ErrClosed)
	m.Close()
}

func TestMaxLocksCapsTheKeysInUse(t *testing.T) {
	m := open(t, pgtest.URL(t), &pglock.Options{MaxLocks: 2})
	a := hold(t, m, exclusive("a"))
	hold(t, m, shared("b"))
	hold(t, m, shared("b"))
	start(t.Context(), m, exclusive("c")).failed(t, pglock.ErrTooManyLocks)
	unlock(t, a)
	hold(t, m, exclusive("c"))
}

func TestBadOptionsAreRefusedBeforeConnecting(t *testing.T) {
	url := pgtest.URL(t)
	for want, opts := range map[string]pglock.Options{
		"lease is 30ns": {Lease: 30},
		"lease is -1s":  {Lease: -time.Second},
		"lease is 2h":   {Lease: 2 * time.Hour},
		"MaxLocks":      {MaxLocks: -1},
	} {
		if _, err := pglock.Open(t.Context(), url, &opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want it to say %q", err, want)
		}
	}
}

func TestAPoolsConnectionStringIsAccepted(t *testing.T) {
	hold(t, open(t, pgtest.URL(t)+"&pool_max_conns=4", nil), exclusive("a"))
}

func TestALockAndUnlockStayWithinTenAllocations(t *testing.T) {
	m := open(t, pgtest.URL(t), nil)
	ctx := t.Context()
	pooltest.MaxAllocs(t, 10, func() {
		l, err := m.TryLock(ctx, "a")
		if err != nil {
			t.Fatal(err)
		}
		if err := l.Unlock(); err != nil {
			t.Fatal(err)
		}
	})
}
