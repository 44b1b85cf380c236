package load

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// A conn is a session with the calls that a load makes. None of them leaves a
// prepared statement behind, which suits PgBouncer.
type conn struct{ *pgsession.Session }

// scan reads the first row of a query. It reports whether there is one.
func (c conn) scan(sql string, args []any, dest ...any) (found bool, err error) {
	if err := c.Err(); err != nil {
		return false, err
	}
	err = c.Conn.QueryRow(c.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...).Scan(dest...)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return err == nil, c.Explain(err)
}

// each scans every row of a query into dest, and calls f.
func (c conn) each(sql string, args, dest []any, f func() error) error {
	if err := c.Err(); err != nil {
		return err
	}
	rows, _ := c.Conn.Query(c.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...)
	_, err := pgx.ForEachRow(rows, dest, f)
	return c.Explain(err)
}

// collect returns the rows of a query as structs with a field for each column.
func collect[T any](c conn, sql string, args ...any) ([]T, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	rows, _ := c.Conn.Query(c.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return all, c.Explain(err)
}

// count runs one statement, and returns how many rows it changed or gave.
func (c conn) count(sql string) (int64, error) {
	if err := c.Err(); err != nil {
		return 0, err
	}
	tag, err := c.Conn.Exec(c.Context(), sql)
	return tag.RowsAffected(), c.Explain(err)
}

// attempt runs f in a savepoint, so that the transaction outlives its failure.
func (c conn) attempt(f func() error) error { return c.inSavepoint(f, true) }

// probe runs f and undoes it, which also gives up the locks that it took.
func (c conn) probe(f func() error) error { return c.inSavepoint(f, false) }

func (c conn) inSavepoint(f func() error, keep bool) error {
	if err := c.Exec("SAVEPOINT decant_attempt"); err != nil {
		return err
	}
	err := f()
	switch {
	case err == nil && keep:
		return c.Exec("RELEASE decant_attempt")
	case err != nil && c.Conn.IsClosed():
		return err
	}
	if undoErr := c.Exec("ROLLBACK TO decant_attempt; RELEASE decant_attempt"); undoErr != nil {
		return undoErr
	}
	return err
}

// runBlock runs a block of PL/pgSQL. A block has no arguments and no result, so
// it finds its input in the setting decant.block, and leaves its answer there.
func (c conn) runBlock(block, input string) (answer []byte, err error) {
	if _, err := c.scan("SELECT FROM set_config('decant.block', $1, true)", []any{input}); err != nil {
		return nil, err
	}
	if err := c.Exec("DO " + literal(block)); err != nil {
		return nil, err
	}
	_, err = c.scan("SELECT current_setting('decant.block')", nil, &answer)
	return answer, err
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// literal returns text as a string constant, whatever standard_conforming_strings is.
func literal(text string) string { return "E'" + literalEscapes.Replace(text) + "'" }

// join writes each item, with a separator between them.
func join[T any](items []T, separator string, write func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = write(item)
	}
	return strings.Join(texts, separator)
}

// and returns a condition that holds if all of them do.
func and(conditions ...string) string {
	return strings.Join(append([]string{"true"}, conditions...), " AND ")
}
