package load

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// queryRow leaves no prepared statement behind, which suits PgBouncer.
func queryRow(s *pgsession.Session, sql string, args ...any) pgx.Row {
	return s.Conn.QueryRow(s.Context(), sql, append([]any{pgx.QueryExecModeExec}, args...)...)
}

// attempt runs f in a savepoint, so that the transaction outlives its failure.
func attempt(s *pgsession.Session, f func() error) error {
	if err := s.Exec("SAVEPOINT decant_attempt"); err != nil {
		return err
	}
	err := f()
	if err == nil {
		return s.Exec("RELEASE decant_attempt")
	}
	if s.Conn.IsClosed() {
		return err
	}
	if undoErr := s.Exec("ROLLBACK TO decant_attempt; RELEASE decant_attempt"); undoErr != nil {
		return undoErr
	}
	return err
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// exec runs one statement and returns how many rows it changed.
func exec(s *pgsession.Session, sql string) (int64, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	tag, err := s.Conn.Exec(s.Context(), sql)
	return tag.RowsAffected(), s.Explain(err)
}

// quoteAll returns a list of names, each with the prefix.
func quoteAll(prefix string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = prefix + quote(name)
	}
	return strings.Join(quoted, ", ")
}
