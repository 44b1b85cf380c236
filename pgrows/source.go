package pgrows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/decant-db/decant/internal/pg/pgsession"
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
	for attempt := 1; ; attempt++ {
		r, err := s.begin(ctx, statements)
		if !errors.Is(err, errRewritten) || attempt == maxLockAttempts {
			return r, err
		}
	}
}

// begin starts the transaction, sets it up and locks the statements' tables.
func (s *source) begin(ctx context.Context, statements []Statement) (table.Reader, error) {
	session, err := pgsession.BeginLater(ctx, s.db)
	if err != nil {
		return nil, err
	}
	r := &reader{session: session, waiting: statements, zone: s.opts.TimeZone, nested: s.opts.Nested}
	opened := false
	defer func() { // also when Setup panics
		if !opened {
			_ = session.Close()
		}
	}()

	if err := r.setUp(s.opts.Setup); err != nil {
		return nil, err
	}
	if err := lockTables(session, statements); err != nil {
		return nil, err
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
