package pgrows

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/decant-db/decant/internal/pg/pgbind"
	"github.com/decant-db/decant/table"
)

// MaxBytes limits the result of [Collect] in place of [table.DefaultMaxBytes],
// when it is the first of the args. It is not sent to the server. A row counts
// as the size of T plus the bytes of its values.
type MaxBytes int64

// Collect runs a statement and returns a T for each row, or an empty slice if
// there is none. The statement runs as given, as with pgx's Query: in no
// transaction of its own, and free to write.
//
// Columns find their fields as in pgx.RowToStructByNameLax: by a db tag, or
// else by name without regard to case and underscores, through embedded
// structs. A field tagged db:"-", or without a column, stays zero. A result of
// one column may also go into a T that is a plain value, such as an int64.
//
// A field may be of any type that pgx can scan into. A column without a field,
// a NULL for a field that cannot hold it and a number that overflows its field
// are errors that name the column and the field. A result over its limit (see
// [MaxBytes]) fails with [table.ErrTooLarge]. After such an error the statement
// still runs to its end, unless ctx ends first.
//
// The result is ordinary memory, and is safe to keep and to change. Strings,
// byte slices and the targets of pointers are cut from blocks of up to 16 KiB
// that neighbouring rows share, and keeping one keeps its block alive, with
// whatever that points to. To keep a few values of a large result for long,
// clone them. A pointer to an element keeps the whole slice, as always.
func Collect[T any](ctx context.Context, db DB, sql string, args ...any) ([]T, error) {
	limit := MaxBytes(table.DefaultMaxBytes)
	if len(args) > 0 {
		if given, ok := args[0].(MaxBytes); ok {
			limit, args = given, args[1:]
		}
	}
	if limit <= 0 {
		return nil, fmt.Errorf("pgrows.MaxBytes is %d: it must be positive", limit)
	}

	var list pgbind.List[T]
	room, structBytes := int64(limit), int64(reflect.TypeFor[T]().Size())
	err := eachStruct(ctx, db, sql, args, func(decoder *pgbind.Decoder[T], raw [][]byte) bool {
		room -= structBytes
		for _, src := range raw {
			room -= int64(len(src))
		}
		list.Add(decoder)
		return room >= 0
	})
	if room < 0 {
		err = fmt.Errorf("%w: it passes %d bytes at row %d; read it with pgrows.Stream, or raise pgrows.MaxBytes",
			table.ErrTooLarge, limit, list.Len())
	}
	if err != nil {
		return nil, err
	}
	return list.Finish(), nil
}

// Stream is like [Collect] for a result of any size. Each loop over the
// iterator runs the statement, and yields the same *T for every row, zeroed
// and filled again. A copy of the T, or of any field, is safe to keep. An error
// is yielded last, with a nil *T.
//
// The connection is busy until the loop ends. After a break the statement still
// runs to its end, and its remaining rows and any error are dropped; to stop it
// sooner, cancel ctx first.
func Stream[T any](ctx context.Context, db DB, sql string, args ...any) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		visit := func(decoder *pgbind.Decoder[T], _ [][]byte) bool { return yield(&decoder.Value, nil) }
		if err := eachStruct(ctx, db, sql, args, visit); err != nil {
			yield(nil, err)
		}
	}
}

// eachStruct decodes rows until visit returns false, and then returns nil.
func eachStruct[T any](ctx context.Context, db DB, sql string, args []any,
	visit func(*pgbind.Decoder[T], [][]byte) bool,
) error {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return err
	}
	defer rows.Close()

	// The columns are checked even if there is no row, so that a mistake does
	// not wait for data. They must be read before the rows close themselves.
	decoder, planErr := pgbind.NewDecoder[T](rows.TypeMap(), rows.FieldDescriptions())
	if planErr != nil {
		rows.Close()
		if err := rows.Err(); err != nil {
			return err // a statement that failed has no columns to blame
		}
		return planErr
	}
	for count := 1; rows.Next(); count++ {
		raw := rows.RawValues()
		if err := decoder.Decode(raw); err != nil {
			return fmt.Errorf("row %d: %w", count, err)
		}
		if !visit(decoder, raw) {
			return nil
		}
	}
	return rows.Err()
}

// Exists runs a statement as given, and reports whether it returned, inserted,
// updated or deleted a row. It decodes nothing, but the server still sends
// every row, so give a large SELECT a LIMIT 1.
func Exists(ctx context.Context, db DB, sql string, args ...any) (bool, error) {
	// Exec would keep a copy of every row.
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return false, err
	}
	returned := rows.Next() // the tags of SHOW, EXPLAIN and CALL have no count
	rows.Close()
	if err := rows.Err(); err != nil {
		return false, err
	}
	return returned || rows.CommandTag().RowsAffected() > 0, nil
}
