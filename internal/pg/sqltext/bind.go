package sqltext

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/pg/sqlstate"
)

// Bind returns the one argument with which to run the query, inside a
// transaction, when its parameters are text whose types the server infers.
//
// The server gives a placeholder the type of its first use, so a value that met
// a date would have lost its time when it met a timestamp. Each use therefore
// gets a placeholder of its own, and is read as a literal there would be. Uses
// share one only if the server refuses that, as it does when an expression in
// GROUP BY has to be seen to equal one in the select list.
func (s *Script) Bind(values map[string]string) pgx.QueryRewriter { return binding{s, values} }

type binding struct {
	script *Script
	values map[string]string
}

func (b binding) RewriteQuery(ctx context.Context, conn *pgx.Conn, _ string, _ []any) (string, []any, error) {
	sql, names := b.script.numberEachUse()
	if len(names) > len(b.script.Params) {
		accepted, err := accepts(ctx, conn.PgConn(), sql)
		if err != nil {
			return "", nil, err
		}
		if !accepted {
			sql, names = b.script.SQL, b.script.Params
		}
	}
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = b.values[name]
	}
	return sql, args, nil
}

// numberEachUse returns the query with no placeholder repeated, and the name of
// the parameter for each.
func (s *Script) numberEachUse() (sql string, names []string) {
	var out strings.Builder
	for rest := s.SQL; rest != ""; {
		_, token := nextToken(rest)
		out.WriteString(token)
		if rest = rest[len(token):]; token != "$" {
			continue
		}
		after := strings.TrimLeft(rest, "0123456789")
		if name := s.paramNumbered(rest[:len(rest)-len(after)]); name != "" {
			names, rest = append(names, name), after
			out.WriteString(strconv.Itoa(len(names)))
		}
	}
	return out.String(), names
}

// paramNumbered returns the name behind a placeholder's digits, or "".
func (s *Script) paramNumbered(digits string) string {
	if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= len(s.Params) {
		return s.Params[n-1]
	}
	return ""
}

// accepts reports whether the server can make sense of sql, without running it
// and without spoiling the transaction.
func accepts(ctx context.Context, conn *pgconn.PgConn, sql string) (bool, error) {
	if err := conn.Exec(ctx, "SAVEPOINT decant_bind").Close(); err != nil {
		return false, err
	}
	switch _, err := conn.Prepare(ctx, "", sql, nil); {
	case err == nil:
		return true, conn.Exec(ctx, "RELEASE SAVEPOINT decant_bind").Close()
	case isAnalysisError(err):
		return false, conn.Exec(ctx, "ROLLBACK TO SAVEPOINT decant_bind;RELEASE SAVEPOINT decant_bind").Close()
	default:
		return false, err
	}
}

// isAnalysisError reports whether err is the server's objection to a
// statement's grammar, names or types.
func isAnalysisError(err error) bool {
	return pgerrcode.IsSyntaxErrororAccessRuleViolation(sqlstate.Of(err))
}

var placeholderInMessage = regexp.MustCompile(`\$(\d+)`)

// nameParam explains an error that speaks of a placeholder, which the script's
// author never wrote.
func (s *Script) nameParam(err error) error {
	if m := placeholderInMessage.FindStringSubmatch(err.Error()); m != nil && isAnalysisError(err) {
		if name := s.paramNumbered(m[1]); name != "" {
			return fmt.Errorf("%w: %s is the parameter %s, which can stand only for a value, and may need a type after it, as in @%[3]s::text", err, m[0], name)
		}
	}
	return err
}
