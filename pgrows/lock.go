package pgrows

import (
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqlstate"
)

// maxLockAttempts is how often a snapshot is begun if errRewritten ends it.
const maxLockAttempts = 3

var errRewritten = errors.New("a table was truncated or rewritten while the export was starting: run it again")

// rewrittenSQL asks whether any relation that the session has locked is in
// another file now than in the snapshot.
const rewrittenSQL = `SELECT EXISTS (
	SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_class c ON c.oid = l.relation
	WHERE l.pid = pg_backend_pid() AND c.relkind = 'r' AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid)))`

// readableSQL lists the columns of table $1 that the role may read, and says
// whether there are others.
const readableSQL = `SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE readable), NOT bool_and(readable)
FROM pg_catalog.pg_attribute, has_column_privilege(attrelid, attnum, 'SELECT') AS readable
WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped`

// lockTables locks the tables that the statements name, so that none can look
// empty in the snapshot. Materialized views and foreign tables cannot be
// locked, and are read as they are.
func lockTables(session *pgsession.Session, statements []Statement) error {
	var refused []string
	for _, s := range statements {
		if s.Table == "" {
			continue
		}
		err := session.Exec("SAVEPOINT decant_lock;LOCK TABLE " + s.Table + " IN ACCESS SHARE MODE;RELEASE SAVEPOINT decant_lock")
		code := sqlstate.Of(err)
		if code == pgerrcode.InsufficientPrivilege {
			refused = append(refused, s.Table)
		}
		if code == pgerrcode.InsufficientPrivilege || code == pgerrcode.WrongObjectType {
			err = session.Exec("ROLLBACK TO SAVEPOINT decant_lock;RELEASE SAVEPOINT decant_lock")
		}
		if err != nil {
			return err
		}
	}
	return lockByReading(session, refused)
}

// lockByReading locks tables on which the role has only column grants, which
// LOCK TABLE does not accept. A query takes the same lock, but fixes the
// snapshot first, so a table may be rewritten in between.
func lockByReading(session *pgsession.Session, tables []string) error {
	if len(tables) == 0 {
		return nil
	}
	for _, quoted := range tables {
		var readable *string
		var partly *bool
		row := session.Conn.QueryRow(session.Context(), readableSQL, pgx.QueryExecModeExec, quoted)
		if err := row.Scan(&readable, &partly); err != nil {
			return session.Explain(err)
		}
		err := session.Exec("SELECT * FROM " + quoted + " LIMIT 0")
		if err != nil && readable != nil && *partly {
			return fmt.Errorf("the role may read only some columns, so export the query SELECT %s FROM %s: %w", *readable, quoted, err)
		}
		if err != nil {
			return err
		}
	}
	var rewritten bool
	if err := session.QueryValue(rewrittenSQL, &rewritten); err != nil || !rewritten {
		return err
	}
	return errRewritten
}
