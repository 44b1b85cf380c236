// Package load puts rows into a table by COPY, inside a pgsession.Session.
//
// [Open] describes the table. A [Plan] says which cell of a row goes to which
// column, and encodes rows. [Plan.Load] sends them: straight to the table where
// it can, and through a temporary one for an upsert, a view, or a table with
// row-level security.
package load

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgencode"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqlstate"
)

// A Table is a destination for rows.
type Table struct {
	Name    pgx.Identifier
	Columns []Column

	oid     uint32
	relname string
	// refusesCopy is true of a view, and under row-level security.
	refusesCopy bool
}

// A Column is one of a Table's.
type Column struct {
	Name string
	// TypeName is the declared type, as SQL.
	TypeName string
	Type     pgencode.Type
	// NotNull says that NULL is sure to be refused: no trigger could replace it.
	NotNull bool
	// Required says that a row which leaves the column out is sure to be refused.
	Required bool
	// Generated columns cannot be written.
	Generated bool

	identityAlways bool
	collation      string // as SQL, or ""
}

// String returns the table's name for a message.
func (t *Table) String() string { return strings.Join(t.Name, ".") }

// A Lock is held on a table until the transaction ends.
type Lock string

// The locks.
const (
	// NoLock is for looking only.
	NoLock Lock = ""
	// ToAppend keeps the columns' types as they were described.
	ToAppend Lock = "ROW EXCLUSIVE"
	// ToRewrite also keeps other writers out. Readers go on.
	ToRewrite Lock = "SHARE ROW EXCLUSIVE"
)

// Open locks and describes a table. Call it before any query, so that in a
// repeatable-read transaction the snapshot is taken under the lock.
func Open(s *pgsession.Session, name pgx.Identifier, lock Lock) (*Table, error) {
	if lock != NoLock {
		err := attempt(s, func() error { return s.Exec("LOCK TABLE " + name.Sanitize() + " IN " + string(lock) + " MODE") })
		switch code := sqlstate.Of(err); {
		case code == pgerrcode.UndefinedTable, code == pgerrcode.InvalidSchemaName:
		case code == pgerrcode.WrongObjectType: // a foreign table, or something that holds no rows
		case code == pgerrcode.InsufficientPrivilege && lock == ToAppend: // the right to insert may be for some columns only
		case err != nil:
			return nil, err
		}
	}

	t := &Table{Name: name}
	var kind string
	err := queryRow(s, `SELECT oid, relname, relkind::text, relkind = 'v' OR row_security_active(oid)
		FROM pg_class WHERE oid = to_regclass($1)`, name.Sanitize()).Scan(&t.oid, &t.relname, &kind, &t.refusesCopy)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, Refuse("%w: %s", ErrNoTable, t)
	case err != nil:
		return nil, s.Explain(err)
	case !strings.ContainsAny(kind, "rpvf"): // plain, partitioned, view, foreign
		return nil, Refuse("%s is not a table or a view, so rows cannot be put into it", t)
	}

	rows, _ := s.Conn.Query(s.Context(), columnsQuery, pgx.QueryExecModeExec, t.oid)
	t.Columns, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Column, err error) {
		var category string
		var hasDefault, domainNotNull bool
		err = row.Scan(&c.Name, &c.TypeName, &c.collation, &c.NotNull, &domainNotNull, &hasDefault, &c.Generated, &c.identityAlways,
			&c.Type.OID, &c.Type.Mod, &category, &c.Type.Labels, &c.Type.JSONElements, &c.Type.MoneyComma)
		if err == nil {
			c.Type.Category, c.Required = category[0], c.NotNull && !hasDefault
			c.NotNull = c.NotNull || domainNotNull // which is checked before any trigger runs
		}
		return c, err
	})
	return t, s.Explain(err)
}

// columnsQuery follows each column's domains down to its base type.
const columnsQuery = `
WITH RECURSIVE base (attnum, typid, typmod, domain_not_null, has_default) AS (
	SELECT attnum, atttypid, atttypmod, false, atthasdef OR attidentity <> ''
	FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, typbasetype, typtypmod, domain_not_null OR typnotnull, has_default OR typdefault IS NOT NULL
	FROM base JOIN pg_type ON oid = typid AND typtype = 'd'
)
SELECT a.attname, format_type(a.atttypid, a.atttypmod),
	CASE WHEN a.attcollation <> 0 THEN a.attcollation::regcollation::text ELSE '' END,
	a.attnotnull AND c.relkind <> 'v' AND NOT EXISTS (
		SELECT FROM pg_trigger WHERE tgtype & 7 = 7 -- BEFORE INSERT FOR EACH ROW
		AND (tgrelid = c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))),
	domain_not_null, has_default,
	a.attgenerated <> '' OR c.relkind = 'v' AND NOT c.relhastriggers
		AND pg_relation_is_updatable(c.oid, false) = 28 AND NOT pg_column_is_updatable(c.oid, a.attnum, false),
	a.attidentity = 'a',
	t.oid, typmod, t.typcategory::text,
	ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
	t.typelem IN ('json'::regtype, 'jsonb'::regtype),
	t.oid = 'money'::regtype AND strpos(1.5::money::text, '1,5') > 0
FROM base
JOIN pg_type t ON t.oid = typid AND t.typtype <> 'd'
JOIN pg_attribute a ON a.attrelid = $1::oid AND a.attnum = base.attnum
JOIN pg_class c ON c.oid = a.attrelid
ORDER BY a.attnum`

// typeSyntax leaves no room for a comment, a string or a second statement.
var typeSyntax = regexp.MustCompile(`^(?:[\pL\pN_. ]|"[^"\x00]+"|\([\pL\pN_, ]*(?:-\d+ *)?\)|\[\d*\])+$`)

// CheckType returns an error unless text is a type's name and nothing more. With
// a nil session, it cannot tell whether the type exists.
func CheckType(s *pgsession.Session, text string) error {
	if !typeSyntax.MatchString(text) {
		return Refuse("%q is not the name of a type", text)
	}
	if s == nil {
		return nil
	}
	if err := queryRow(s, "SELECT $1::text::regtype::text", text).Scan(new(string)); err != nil {
		return fmt.Errorf("type %q: %w", text, s.Explain(err))
	}
	return nil
}
