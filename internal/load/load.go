package load

import (
	"fmt"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// A Result counts the rows that a load changed.
type Result struct {
	Inserted, Updated, Deleted int64
	Warnings                   []string
}

// Load sends the rows, after deleting the table's own if replace is set, for
// which [Table.CheckReplace] comes first. If the plan [Plan.NeedsServer], the
// transaction outlives a failure, so that the caller can look for more bad values.
func (p *Plan) Load(s *pgsession.Session, rows Rows, replace bool) (result Result, err error) {
	load := func() (err error) {
		if replace {
			if result.Deleted, err = p.Table.deleteAll(s); err != nil {
				return err
			}
		}
		if p.staged {
			return p.loadStaged(s, rows, &result)
		}
		result.Inserted, err = p.copyRows(s, p.Table.Name, p.Table.relname, p.columnNames(), rows)
		return err
	}
	if p.NeedsServer() {
		err = attempt(s, load)
	} else {
		err = load()
	}
	if err == nil {
		err = p.checkSequences(s, &result)
	}
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// Commit commits the session, which is when deferred constraints are checked.
func Commit(s *pgsession.Session) error {
	if err := s.Err(); err != nil {
		return err
	}
	err := s.Commit()
	if err != nil && s.Conn.IsClosed() { // lost, or given up on when the context ended
		return fmt.Errorf("%w; that was during the commit, so either all the rows are in or none is: look before trying again", err)
	}
	if rowErr, ok := rowError(err); ok {
		return rowErr
	}
	return err
}
