package pglock

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// AcquireInTx takes a lock that ends when tx commits or rolls back, and cannot
// be given up sooner. It excludes a [Manager]'s lock of the same key. It works
// through a pooler in transaction mode, and needs no lease: work in tx cannot
// commit once the lock is gone.
//
// With NoWait it fails with [ErrHeld], and tx stays usable. Otherwise it waits as
// any statement of tx does, so the end of ctx, a timeout or a deadlock ends the
// transaction. A transaction may take a key again. A standby gives [ErrStandby].
//
// Use READ COMMITTED. At higher levels the snapshot is older than the grant, and
// does not show what the last holder wrote.
func AcquireInTx(ctx context.Context, tx pgx.Tx, req Request) error {
	function, succeeded := "pg_advisory_xact_lock", " IS NOT NULL"
	if req.NoWait {
		function, succeeded = "pg_try_advisory_xact_lock", ""
	}
	if req.Shared {
		function += "_shared"
	}
	sql := fmt.Sprintf("SELECT CASE WHEN NOT pg_catalog.pg_is_in_recovery() THEN pg_catalog.%s(%s)%s END",
		function, arguments("$1::int8", req.IsPair), succeeded)

	var granted *bool
	// This mode leaves no prepared statement, which a pooler could lose.
	switch err := tx.QueryRow(ctx, sql, pgx.QueryExecModeExec, req.Key).Scan(&granted); {
	case err != nil:
		return fmt.Errorf("pglock: %w", err)
	case granted == nil:
		return ErrStandby
	case !*granted:
		return ErrHeld
	}
	return nil
}
