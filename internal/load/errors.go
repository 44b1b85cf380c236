package load

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// A RefusalError says why the rows cannot go into the table as asked.
type RefusalError struct{ Err error }

func (e *RefusalError) Error() string { return e.Err.Error() }

func (e *RefusalError) Unwrap() error { return e.Err }

// Refuse formats a [RefusalError].
func Refuse(format string, args ...any) error { return &RefusalError{fmt.Errorf(format, args...)} }

// ErrNoTable is wrapped by the error of [Open] when the table does not exist.
var ErrNoTable = errors.New("no such table")

// A RowError is the server's refusal of a row.
type RowError struct {
	// Position is empty if the row could not be found. The server's detail
	// then has its key.
	Position string
	Err      *pgconn.PgError
}

func (e *RowError) Error() string {
	text := e.Err.Message
	if e.Position != "" {
		text = e.Position + ": " + text
	}
	if e.Err.Detail != "" {
		text += ": " + e.Err.Detail
	}
	return text
}

func (e *RowError) Unwrap() error { return e.Err }

// rowError returns err as a *RowError if a row's values could have caused it.
func rowError(err error) (*RowError, bool) {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(pgErr.Code) != 5 {
		return nil, false
	}
	switch pgErr.Code[:2] {
	case "08", "25", "40", "53", "55", "57", "58": // the connection, the transaction or the server
		return nil, false
	}
	return &RowError{Err: pgErr}, true
}
