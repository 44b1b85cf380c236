// Package sqlstate finds the server's code in an error.
package sqlstate

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// Of returns the SQLSTATE of an error from the server, and otherwise "". Package
// pgerrcode names the codes.
func Of(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}
