package sqlrows

import (
	"context"
	"database/sql"
	"fmt"
	"maps"

	"github.com/decant-db/decant/table"
)

// A TxBeginner begins transactions. A *sql.DB and a *sql.Conn each are one.
type TxBeginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

// FromTx is like [FromFunc], for a query that needs a transaction, as one does
// that first sets the tenant for row-level security.
//
// Each time the Source is opened it begins a transaction, and hands it to query,
// which must not end it. The transaction is rolled back when the Reader is
// closed, or at once if query fails. It is never committed.
func FromTx(db TxBeginner, query func(ctx context.Context, tx *sql.Tx) (*sql.Rows, error), opts *Options) table.Source {
	var own Options
	if opts != nil {
		own = Options{Kinds: maps.Clone(opts.Kinds), Tx: opts.Tx}
	}
	return table.SourceFunc(func(ctx context.Context) (reader table.Reader, err error) {
		tx, err := db.BeginTx(ctx, &own.Tx)
		if err != nil {
			return nil, fmt.Errorf("begin the transaction: %w", err)
		}
		defer func() { // also when query panics
			if reader == nil {
				_ = tx.Rollback()
			}
		}()
		rows, err := FromFunc(func(ctx context.Context) (*sql.Rows, error) { return query(ctx, tx) }, &own).Open(ctx)
		if err != nil {
			return nil, err
		}
		return txReader{rows, tx}, nil
	})
}

type txReader struct {
	table.Reader
	tx *sql.Tx
}

func (r txReader) Close() error {
	err := r.Reader.Close()
	// A rollback fails only with its connection, and that ends the transaction too.
	_ = r.tx.Rollback()
	return err
}
