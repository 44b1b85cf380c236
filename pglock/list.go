package pglock

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// An Entry is one holder of an advisory lock, or one waiter in the server's queue.
type Entry struct {
	// Key and IsPair are as in a [Request].
	Key    int64
	IsPair bool
	Shared bool
	// Waiting says that the lock has not been granted, and Waited for how long.
	Waiting bool
	Waited  time.Duration

	// PID is the backend's, or 0 for a prepared transaction.
	PID int
	// User, Client and Application are the backend's role, IP address and
	// application_name. Client is empty on a Unix socket, and for another role's
	// backend unless the caller has pg_read_all_stats.
	User, Client, Application string
}

const listSQL = `
SELECT key, pair, mode = 'ShareLock', NOT granted, coalesce(extract(epoch FROM clock_timestamp() - waitstart) * 1e9, 0)::int8,
	coalesce(pid, 0), coalesce(usename::text, ''), coalesce(host(client_addr), ''), coalesce(application_name, '')
FROM ` + advisoryLocksSQL + ` LEFT JOIN pg_catalog.pg_stat_activity USING (pid)
WHERE ` + inThisDatabaseSQL + `
ORDER BY pair, key, granted DESC, waitstart, pid`

// List returns the holders and waiters of every advisory lock in a database,
// whichever program asked for it. They are in order of key, pairs last, and
// waiters follow holders in order of arrival. db is a pgx pool, connection or
// transaction. A caller that polls, or waits behind its own manager, is not listed.
func List(ctx context.Context, db interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}) ([]Entry, error) {
	rows, err := db.Query(ctx, listSQL, pgx.QueryExecModeExec)
	if err != nil {
		return nil, fmt.Errorf("pglock: listing the locks: %w", err)
	}
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Entry, err error) {
		err = row.Scan(&e.Key, &e.IsPair, &e.Shared, &e.Waiting, (*int64)(&e.Waited), &e.PID, &e.User, &e.Client, &e.Application)
		return e, err
	})
	if err != nil {
		return nil, fmt.Errorf("pglock: listing the locks: %w", err)
	}
	return entries, nil
}
