package pglock_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func begin(t *testing.T, conn *pgx.Conn) pgx.Tx {
	t.Helper()
	tx, err := conn.Begin(t.Context())
	wantError(t, err, nil)
	return tx
}

func TestALockInATransactionEndsWithItEvenThroughAPooler(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	pooled := pgtest.PgBouncer(t, db.url, pgtest.TransactionMode, "default_pool_size = 2")
	first, second := pgtest.ConnectTo(t, pooled), pgtest.ConnectTo(t, pooled)
	m, ctx := open(t, db.url, nil), t.Context()

	for _, req := range []pglock.Request{exclusive("a"), pglock.Pair(-1, -2)} {
		try, share := req, req
		try.NoWait, share.NoWait, share.Shared = true, true, true

		holder, other := begin(t, first), begin(t, second)
		wantError(t, pglock.AcquireInTx(ctx, holder, req), nil)
		wantError(t, pglock.AcquireInTx(ctx, other, try), pglock.ErrHeld)
		wantError(t, pglock.AcquireInTx(ctx, other, share), pglock.ErrHeld)
		wantRefused(t, m, req)
		granted := make(chan error, 1)
		go func() { granted <- pglock.AcquireInTx(ctx, other, req) }()
		db.awaitLocks(1, 1)
		wantError(t, holder.Commit(ctx), nil)
		wantError(t, receive(t, granted), nil)
		wantError(t, other.Rollback(ctx), nil)
		db.awaitLocks(0, 0)
		wantError(t, pglock.AcquireInTx(ctx, other, req), pgx.ErrTxClosed)

		reader := begin(t, first)
		wantError(t, pglock.AcquireInTx(ctx, reader, share), nil)
		unlock(t, hold(t, m, share))
		wantRefused(t, m, req)
		wantError(t, reader.Commit(ctx), nil)
	}
}
