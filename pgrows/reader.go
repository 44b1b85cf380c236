package pgrows

import (
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/table"
)

var errClosed = errors.New("pgrows: the Reader is closed")

// A reader runs the statements of a source in turn.
type reader struct {
	session *pgsession.Session // nil once closed
	waiting []Statement
	zone    string
	nested  bool
	result  *result // of the running statement, or nil
	scoped  bool    // the last statement's Setup has yet to be undone
}

func (r *reader) NextSet() (table.Set, error) {
	if r.session == nil {
		return table.Set{}, errClosed
	}
	if err := r.endResult(); err != nil {
		return table.Set{}, err
	}
	if len(r.waiting) == 0 {
		return table.Set{}, io.EOF
	}
	statement := r.waiting[0]
	r.waiting = r.waiting[1:]

	if err := r.enterScope(statement.Setup); err != nil {
		return table.Set{}, err
	}
	result, err := execute(r.session, statement.SQL, statement.Args, r.nested, len(r.waiting) == 0)
	if err != nil {
		return table.Set{}, r.session.Explain(err)
	}
	r.result = result
	return table.Set{Name: statement.Name, Columns: result.decoder.Columns, More: len(r.waiting) > 0}, nil
}

func (r *reader) Next() (table.Row, error) {
	if r.result != nil && r.result.rows.NextRow() {
		r.result.last = r.result.rows.Values()
		return r.result.decoder.Decode(r.result.last)
	}
	if r.session == nil {
		return nil, errClosed
	}
	if err := r.endResult(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

func (r *reader) Close() error {
	if r.session == nil {
		return nil
	}
	if r.result != nil {
		r.session.Interrupt()
		_ = r.endResult() // the cancellation that was just asked for
	}
	session := r.session
	r.session = nil
	return session.Close()
}

// endResult reads the running statement to its end, and returns its error.
func (r *reader) endResult() error {
	if r.result == nil {
		return nil
	}
	result := r.result
	r.result = nil
	return r.session.Explain(result.close())
}

// enterScope undoes the last statement's Setup, and runs the next one's.
func (r *reader) enterScope(setup func(context.Context, *pgx.Conn) error) error {
	if r.scoped {
		if err := r.session.Exec("ROLLBACK TO SAVEPOINT decant_scope;RELEASE SAVEPOINT decant_scope"); err != nil {
			return err
		}
	}
	if r.scoped = setup != nil; !r.scoped {
		return nil
	}
	if err := r.session.Exec("SAVEPOINT decant_scope"); err != nil {
		return err
	}
	return r.setUp(setup)
}

// setUp runs setup, if there is one, between two pinnings: it sees the time
// zone that was asked for, and cannot change how values are written.
func (r *reader) setUp(setup func(context.Context, *pgx.Conn) error) error {
	if r.zone != "" {
		if err := r.session.Pin(r.zone); err != nil {
			return err
		}
	}
	if setup == nil {
		return nil
	}
	if err := r.session.Start(); err != nil {
		return err
	}
	if err := setup(r.session.Context(), r.session.Conn); err != nil {
		return r.session.Explain(err)
	}
	return r.session.Pin(r.zone)
}
