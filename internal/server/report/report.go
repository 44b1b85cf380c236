// Package report reads the .sql files that decant serve offers, checks them
// against the database, and binds their parameters.
//
// A report is one query under a header of comments:
//
//	-- title: Orders
//	-- param: since date = 2024-01-01
//	-- format: total = #,##0.00
//	-- max-age: 5m
//	SELECT * FROM orders WHERE placed_at >= @since
package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

// A Report is one file. It does not change once it is loaded.
type Report struct {
	// Name is the file's, without .sql.
	Name               string
	Title, Description string
	Params             []Param
	// Columns holds the number formats, by column name.
	Columns map[string]table.Hints
	// MaxAge is how old a result may be and still be served.
	MaxAge time.Duration

	path        string
	text        string
	script      *sqltext.Script
	formatLines map[string]int // where each of Columns was given
	database    *Database
	identity    string // of the database and role
}

// A Query is a report with a value for each of its parameters.
type Query struct {
	Source table.Source
	// Key is the same for two queries only if they ask for the same rows.
	Key string
}

// Faults say what is wrong with the values of a request, by parameter name.
type Faults map[string]string

// Bind checks the values of a request. One that is absent or empty takes its
// parameter's default. A name that is no parameter is a fault, or a misspelt
// filter would pass for no filter.
func (r *Report) Bind(values url.Values) (Query, Faults) {
	faults := make(Faults)
	for name, given := range values {
		if r.param(name) == nil {
			faults[name] = "is not a parameter of this report"
		} else if len(given) > 1 {
			faults[name] = "is given more than once"
		}
	}

	key := sha256.New()
	_, _ = fmt.Fprintf(key, "%q%q", r.identity, r.text)
	args := make([]any, len(r.script.Params))
	for i, name := range r.script.Params {
		value, err := r.param(name).resolve(values.Get(name))
		if err != nil {
			faults[name] = err.Error()
		}
		if value != "" {
			args[i] = value
		}
		_, _ = fmt.Fprintf(key, "%q", value)
	}
	if len(faults) > 0 {
		return Query{}, faults
	}

	statement := pgrows.Statement{Name: r.Title, SQL: r.script.SQL, Args: args, Setup: r.script.Setup()}
	return Query{
		Source: pgrows.Snapshot(r.database.Pool, []pgrows.Statement{statement}, &pgrows.SnapshotOptions{TimeZone: r.database.TimeZone}),
		Key:    hex.EncodeToString(key.Sum(nil)),
	}, nil
}

func (r *Report) param(name string) *Param {
	if i := slices.IndexFunc(r.Params, func(p Param) bool { return p.Name == name }); i >= 0 {
		return &r.Params[i]
	}
	return nil
}

// Sentences returns each fault as a sentence, in order of name.
func (f Faults) Sentences() []string {
	var sentences []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		sentences = append(sentences, fmt.Sprintf("%.64q %s.", name, f[name]))
	}
	return sentences
}
