package sqltext

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// MaxScriptSize is the most bytes that a script may have.
const MaxScriptSize = 16 << 20

// ErrUnknownParam is wrapped by the error for a parameter that was not given.
var ErrUnknownParam = errors.New("is not a known parameter")

// A Script is one query, and the SET statements that come before it.
type Script struct {
	// SQL is the query, with $1, $2 and so on for its parameters.
	SQL string
	// Params names those parameters in order.
	Params []string
	// Comments are those from the end of the query before, if any, to the end
	// of this one. The last query also has those that follow it.
	Comments []Comment

	origin   string
	line     int // on which SQL starts
	settings []statement
}

// A Comment is one that starts with two dashes.
type Comment struct {
	Text string // with the dashes
	Line int
	// Between says that it stands between a finished statement and another.
	Between bool
}

type statement struct {
	sql  string
	line int
}

// An Error is a mistake at a known place in a script.
type Error struct {
	// Origin names the script, and Line counts from 1.
	Origin string
	Line   int
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Origin, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Line returns the line on which the query starts.
func (s *Script) Line() int { return s.line }

// Setup returns a function that runs the script's SET statements, or nil if
// there are none.
func (s *Script) Setup() func(context.Context, *pgx.Conn) error {
	if len(s.settings) == 0 {
		return nil
	}
	return func(ctx context.Context, conn *pgx.Conn) error {
		for _, setting := range s.settings {
			// The extended protocol takes one statement only, however the
			// server's idea of a string differs from this package's.
			if _, err := conn.PgConn().ExecParams(ctx, setting.sql, nil, nil, nil, nil).Close(); err != nil {
				return &Error{Origin: s.origin, Line: setting.line, Err: err}
			}
		}
		return nil
	}
}

// Locate adds the script's name and line to an error that the server gave for
// its query. It returns any other error as it is.
func (s *Script) Locate(err error) error {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if _, located := errors.AsType[*Error](err); located || !ok {
		return err
	}
	line, remaining := s.line, pgErr.Position // in characters, from 1
	for _, r := range s.SQL {
		if remaining--; remaining <= 0 {
			break
		}
		if r == '\n' {
			line++
		}
	}
	return &Error{Origin: s.origin, Line: line, Err: s.nameParam(err)}
}

// Parse reads a script. Origin names it in errors, which are of type *Error.
//
// The keys of params are the parameters that the query may use, as @NAME or
// as psql's :'NAME'. Each value is an SQL type to which the parameter is cast,
// or empty to let the server infer one.
func Parse(origin, text string, params map[string]string) (*Script, error) {
	p := parser{script: &Script{origin: origin}, types: params, rest: text, line: 1}
	if err := p.parse(); err != nil {
		return nil, &Error{Origin: origin, Line: p.line, Err: err}
	}
	return p.script, nil
}

// ParseAll is like Parse for a script of one or more queries. As in psql, a SET
// statement holds for every query after it.
func ParseAll(origin, text string, params map[string]string) ([]*Script, error) {
	p := parser{script: &Script{origin: origin}, types: params, rest: text, line: 1, many: true}
	if err := p.parse(); err != nil {
		return nil, &Error{Origin: origin, Line: p.line, Err: err}
	}
	return append(p.earlier, p.script), nil
}
