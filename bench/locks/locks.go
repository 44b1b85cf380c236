// Package locks compares pglock with advisory locks taken by hand.
package locks

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/pglock"
)

const (
	ours           = "pglock"
	preparedPair   = "pgx, two prepared statements"
	unpreparedPair = "pgx, two unprepared statements"

	callers = 64
)

// Suite is the chapter on locks.
var Suite = harness.Suite{
	Name:  "locks",
	Title: "Locks",
	Intro: "The pgx rows call `pg_try_advisory_lock` and `pg_advisory_unlock` by hand on one connection. " +
		"They have no lease and no context, so they show what two round trips cost.",
	Modules:  []string{"github.com/jackc/pgx/v5"},
	Children: map[string]harness.Child{waiterChild: waiter},
	Run:      run,
}

// A fixture is a server, and a client of each kind.
type fixture struct {
	url     string
	conn    *pgx.Conn
	manager *pglock.Manager
}

// A cycle takes the lock with a name, which must be free, and unlocks it.
type cycle func(ctx context.Context, name string) error

func run(b *harness.Bench) error {
	ctx := b.Context()
	var f fixture
	var err error
	if f.url, err = b.Postgres(nil); err != nil {
		return err
	}
	if f.conn, err = pgx.Connect(ctx, f.url); err != nil {
		return err
	}
	defer f.conn.Close(ctx)
	if f.manager, err = pglock.Open(ctx, f.url, nil); err != nil {
		return err
	}
	defer f.manager.Close()

	err = b.Compare(harness.Comparison{
		Title:  "One caller locks and unlocks",
		PerOp:  true,
		Rounds: 15,
		Sides:  f.sides(ctx, 1),
		Chart:  harness.Time,
		Targets: []harness.Target{
			harness.AtMost(ours, harness.Time, 1.3, preparedPair).BoundBy(
				"Each reply passes from the goroutine that keeps a read pending to the caller."),
			harness.Limit(ours, harness.Allocs, 10),
		},
	})
	if err != nil {
		return err
	}
	err = b.Compare(harness.Comparison{
		Title:   "64 callers with different names share one connection",
		Note:    "The time is the whole run's, divided by the number of locks.",
		PerOp:   true,
		Rounds:  15,
		Sides:   f.sides(ctx, callers),
		Chart:   harness.Time,
		Targets: []harness.Target{harness.Faster(ours, 15, unpreparedPair)},
	})
	if err != nil {
		return err
	}
	if err := f.compareTransactions(b); err != nil {
		return err
	}
	return f.compareHandOvers(b)
}

// sides returns each way to lock and unlock, used by some goroutines at once.
func (f *fixture) sides(ctx context.Context, goroutines int) []harness.Side {
	side := func(name string, c cycle) harness.Side {
		return harness.Side{
			Name:  name,
			Run:   func(t *harness.Trial) error { return repeat(t, goroutines, c) },
			Check: func() error { return f.wantNoLocks(ctx) },
		}
	}
	return []harness.Side{
		side(ours, f.withManager),
		side("pglock, keys of two integers", f.withPair),
		side(preparedPair, f.byHand(pgx.QueryExecModeCacheStatement)),
		side(unpreparedPair, f.byHand(pgx.QueryExecModeExec)),
	}
}

func repeat(t *harness.Trial, goroutines int, c cycle) error {
	errs := make([]error, goroutines)
	var started atomic.Int64
	t.Parallel(goroutines, func(n int) {
		i := started.Add(1) - 1
		name := "lock-" + strconv.FormatInt(i, 10)
		for range n {
			// A context that cannot end spares pgx the work of watching it.
			if errs[i] = c(context.Background(), name); errs[i] != nil {
				return
			}
		}
	})
	return errors.Join(errs...)
}

func (f *fixture) withManager(ctx context.Context, name string) error {
	lock, err := f.manager.TryLock(ctx, name)
	if err != nil {
		return err
	}
	return lock.Unlock()
}

func (f *fixture) withPair(ctx context.Context, name string) error {
	req := pglock.Pair(1, int32(pglock.Key(name)))
	req.NoWait = true
	lock, err := f.manager.Acquire(ctx, req)
	if err != nil {
		return err
	}
	return lock.Unlock()
}

// compareTransactions measures a transaction that does nothing but take a lock.
func (f *fixture) compareTransactions(b *harness.Bench) error {
	const inTx, byHand = "pglock `AcquireInTx`", "pgx, one unprepared statement"
	side := func(name string, lock func(ctx context.Context, tx pgx.Tx, key int64) error) harness.Side {
		transaction := func(ctx context.Context, name string) error {
			return pgx.BeginFunc(ctx, f.conn, func(tx pgx.Tx) error { return lock(ctx, tx, pglock.Key(name)) })
		}
		return harness.Side{
			Name:  name,
			Run:   func(t *harness.Trial) error { return repeat(t, 1, transaction) },
			Check: func() error { return f.wantNoLocks(b.Context()) },
		}
	}
	return b.Compare(harness.Comparison{
		Title:  "A transaction takes a lock and commits",
		Note:   "Neither side prepares a statement, so both work through a pooler. `AcquireInTx` also refuses a standby.",
		PerOp:  true,
		Rounds: 15,
		Sides: []harness.Side{
			side(inTx, func(ctx context.Context, tx pgx.Tx, key int64) error {
				return pglock.AcquireInTx(ctx, tx, pglock.Request{Key: key})
			}),
			side(byHand, func(ctx context.Context, tx pgx.Tx, key int64) error {
				_, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", pgx.QueryExecModeExec, key)
				return err
			}),
		},
		Targets: []harness.Target{harness.AtMost(inTx, harness.Time, 1.2, byHand)},
	})
}

func (f *fixture) byHand(mode pgx.QueryExecMode) cycle {
	var mu sync.Mutex // a connection serves one goroutine at a time
	var ok bool
	return func(ctx context.Context, name string) error {
		key := pglock.Key(name)
		mu.Lock()
		defer mu.Unlock()
		for _, sql := range [...]string{"SELECT pg_try_advisory_lock($1)", "SELECT pg_advisory_unlock($1)"} {
			if err := f.conn.QueryRow(ctx, sql, mode, key).Scan(&ok); err != nil {
				return err
			}
			if !ok {
				return errors.New(sql + " returned false")
			}
		}
		return nil
	}
}

func (f *fixture) wantNoLocks(ctx context.Context) error {
	var left bool
	err := f.conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory')").Scan(&left)
	if err == nil && left {
		err = errors.New("a lock was left behind")
	}
	return err
}
