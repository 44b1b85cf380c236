//go:build unix && !race && !poolcheck

package doctest

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func TestLockCode(t *testing.T) {
	ctx, connString, done := t.Context(), pgtest.URL(t), errors.New("done")
	work := func(context.Context) error { return done }
	equal(t, func() error {
		locks, err := pglock.Open(ctx, connString, nil)
		if err != nil {
			return err
		}
		defer locks.Close()

		return locks.Do(ctx, "nightly", work) // work's context ends with ctx, or when the lock is lost
	}(), done)

	locks, lead := must(pglock.Open(ctx, connString, &pglock.Options{Fencing: true})), work
	defer locks.Close()
	equal(t, func() error {
		for {
			err := locks.Do(ctx, "leader", lead) // lead must return when its context ends
			if !errors.Is(err, pglock.ErrLost) {
				return err
			}
		}
	}(), done)

	db := pgtest.ConnectTo(t, connString)
	must(db.Exec(ctx, "CREATE TABLE ledger AS SELECT 0 AS total, 0::bigint AS token"))
	write := func(total int) error {
		err := locks.Do(ctx, "ledger", func(ctx context.Context) error {
			tag, err := db.Exec(ctx, `UPDATE ledger SET total = $1, token = $2 WHERE token <= $2`, total, pglock.Token(ctx))
			if err == nil && tag.RowsAffected() == 0 {
				err = errors.New("a later holder has written")
			}
			return err
		})
		return err
	}
	check(t, write(1))
	must(db.Exec(ctx, "UPDATE ledger SET token = token + 1000000"))
	equal(t, fmt.Sprint(write(2)), "a later holder has written")
}

func TestTransactionLockCode(t *testing.T) {
	ctx, db := t.Context(), pgtest.Pool(t)
	must(db.Exec(ctx, "CREATE TABLE invoices (number int PRIMARY KEY)"))
	failures := make(chan error)
	for range 20 {
		go func() {
			err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
				if err := pglock.AcquireInTx(ctx, tx, pglock.Request{Key: pglock.Key("invoices")}); err != nil {
					return err
				}
				_, err := tx.Exec(ctx, `INSERT INTO invoices SELECT coalesce(max(number), 0) + 1 FROM invoices`)
				return err
			})
			failures <- err
		}()
	}
	for range 20 {
		equal(t, <-failures, nil)
	}
}
