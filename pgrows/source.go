package pgrows

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqlstate"
	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/table"
)

type source struct {
	db         DB
	statements []Statement
	opts       SnapshotOptions
}

func (s *source) Open(ctx context.Context) (table.Reader, error) {
	statements, err := resolveTables(s.statements)
	if err != nil {
		return nil, err
	}
	session, err := pgsession.Begin(ctx, s.db, pgsession.ReadOnly)
	if err != nil {
		return nil, err
	}
	r := &reader{session: session, waiting: statements, zone: s.opts.TimeZone}
	opened := false
	defer func() { // also when Setup panics
		if !opened {
			_ = session.Close()
		}
	}()

	if err := r.setUp(s.opts.Setup); err != nil {
		return nil, err
	}
	for _, statement := range statements {
		if err := lockTable(session, statement.Table); err != nil {
			return nil, err
		}
	}
	opened = true
	return r, nil
}

// resolveTables returns the statements with every Table quoted, and given its
// SQL and its name.
func resolveTables(statements []Statement) ([]Statement, error) {
	statements = slices.Clone(statements)
	for i := range statements {
		s := &statements[i]
		if s.Table == "" {
			continue
		}
		if s.SQL != "" {
			return nil, fmt.Errorf("statement %d has both SQL and Table: give one", i+1)
		}
		name, err := sqltext.ParseName(s.Table)
		if err != nil {
			return nil, err
		}
		s.Name = cmp.Or(s.Name, name[len(name)-1])
		s.Table = name.Sanitize()
		s.SQL = "SELECT * FROM " + s.Table
	}
	return statements, nil
}

// lockTable locks the named table, if there is one. Materialized views and
// foreign tables cannot be locked, and are read as they are.
func lockTable(session *pgsession.Session, quoted string) error {
	if quoted == "" {
		return nil
	}
	err := session.Exec("SAVEPOINT decant_lock;LOCK TABLE " + quoted + " IN ACCESS SHARE MODE;RELEASE SAVEPOINT decant_lock")
	if sqlstate.Of(err) == pgerrcode.WrongObjectType {
		return session.Exec("ROLLBACK TO SAVEPOINT decant_lock;RELEASE SAVEPOINT decant_lock")
	}
	return err
}
