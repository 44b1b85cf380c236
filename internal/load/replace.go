package load

import (
	"errors"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// deleteAll does not TRUNCATE, which shows a concurrent reader an empty table
// and ignores row-level security.
func (t *Table) deleteAll(s *pgsession.Session) (int64, error) {
	n, err := exec(s, "DELETE FROM "+t.Name.Sanitize())
	if rowErr, ok := rowError(err); ok && rowErr.Err.Code == pgerrcode.ForeignKeyViolation {
		return 0, Refuse("cannot replace the rows of %s, as others refer to them; use --upsert: %w", t, rowErr)
	}
	return n, err
}

// CheckReplace returns an error if deleting the table's rows would change others.
func (t *Table) CheckReplace(s *pgsession.Session) error {
	var constraint, other, action string
	err := queryRow(s, cascadeQuery, t.oid, t.refusesCopy).Scan(&constraint, &other, &action)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return s.Explain(err)
	}
	return Refuse("cannot replace the rows of %s: foreign key %q is ON DELETE %s, so that would change %s too; use --upsert",
		t, constraint, action, other)
}

// cascadeQuery looks at the table, its partitions and children, and what a view
// reads. A key among those does no harm if all their rows go, which is not so
// ($2) through a view or under row-level security.
const cascadeQuery = `
WITH RECURSIVE emptied (oid) AS (
	SELECT $1::oid
	UNION
	SELECT next.oid FROM emptied, LATERAL (
		SELECT inhrelid FROM pg_inherits WHERE inhparent = emptied.oid
		UNION ALL
		SELECT refobjid FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
		WHERE ev_class = emptied.oid AND refclassid = 'pg_class'::regclass
	) next (oid)
)
SELECT conname, conrelid::regclass::text,
	CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' ELSE 'SET DEFAULT' END
FROM pg_constraint
WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') AND confrelid IN (TABLE emptied)
	AND ($2::bool OR conrelid NOT IN (TABLE emptied))
ORDER BY conparentid, conname LIMIT 1`
