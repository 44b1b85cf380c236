package sqlrows

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"

	"github.com/decant-db/decant/table"
)

// DB runs a query. A *sql.DB, a *sql.Conn and a *sql.Tx each are one.
type DB interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Options adjust [FromFunc] and [FromTx]. A nil pointer gives the defaults.
type Options struct {
	// Kinds gives the named columns a kind in place of the one that the driver
	// implies, such as KindBool for MySQL's TINYINT(1) or KindJSON for
	// MariaDB's JSON. With KindMixed, values that fit the driver's type get its
	// kind, and the others stay as they are. A name that is not a column of the
	// first result set is an error.
	Kinds map[string]table.Kind
	// Tx gives the isolation of the transaction that FromTx begins, and may
	// make it read-only.
	Tx sql.TxOptions
}

// Query returns a Source that runs the query, as given, each time it is opened.
// See [FromFunc] for how it is read.
func Query(db DB, query string, args ...any) table.Source {
	args = slices.Clone(args)
	return FromFunc(func(ctx context.Context) (*sql.Rows, error) {
		return db.QueryContext(ctx, query, args...) //nolint:sqlclosecheck // The Reader closes them.
	}, nil)
}

// FromFunc returns a Source that calls query each time it is opened, and reads
// and closes the rows that it returns.
//
// The query should use the context that it is given, which ends if the Reader
// is closed before the last row. Most drivers then drop the connection, and so
// end any transaction that it was in.
//
// A statement that returns several result sets gives several sets. Drivers do
// not tell of one in advance, so [table.Set.More] is always false.
func FromFunc(query func(ctx context.Context) (*sql.Rows, error), opts *Options) table.Source {
	var kinds map[string]table.Kind
	if opts != nil {
		kinds = maps.Clone(opts.Kinds)
	}
	return table.SourceFunc(func(ctx context.Context) (table.Reader, error) {
		ctx, cancel := context.WithCancel(ctx)
		rows, err := query(ctx) //nolint:rowserrcheck // The Reader checks them.
		if err == nil && rows == nil {
			err = errors.New("the function given to sqlrows.FromFunc returned neither rows nor an error")
		}
		if err != nil {
			cancel()
			if rows != nil {
				_ = rows.Close() //nolint:sqlclosecheck // Only this path closes them here.
			}
			return nil, err
		}
		return &reader{rows: rows, cancel: cancel, kinds: kinds}, nil
	})
}
