package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// A stage is a temporary table with the plan's columns, and each row's number.
type stage struct {
	*Plan
	session *pgsession.Session
	number  string // the name of that column, quoted
}

const (
	stageName = "decant_stage"
	stageSQL  = "pg_temp." + stageName
)

// CheckKeys returns the error that an upsert would for a repeated key. It leaves
// the table alone, and the session fit only to be rolled back.
func (p *Plan) CheckKeys(s *pgsession.Session, rows Rows) error {
	_, err := p.stage(s, rows)
	return err
}

func (p *Plan) stage(s *pgsession.Session, rows Rows) (*stage, error) {
	names, number := p.columnNames(), "source_row"
	for slices.Contains(names, number) {
		number += "_"
	}
	st := &stage{Plan: p, session: s, number: quote(number)}

	definitions := []string{st.number + " bigint"}
	for _, f := range p.Fields {
		definition := quote(f.Column.Name) + " " + f.Column.TypeName
		if f.Column.collation != "" { // which decides what keys are equal
			definition += " COLLATE " + f.Column.collation
		}
		definitions = append(definitions, definition)
	}
	if err := s.Exec("CREATE TABLE " + stageSQL + " (" + strings.Join(definitions, ", ") + ")"); err != nil {
		return nil, fmt.Errorf("creating a temporary table to stage the rows: %w", err)
	}
	if _, err := p.copyRows(s, pgx.Identifier{"pg_temp", stageName}, stageName, append([]string{number}, names...), rows); err != nil {
		return nil, err
	}
	if p.upsert {
		return st, st.checkKeys(rows)
	}
	return st, nil
}

func (p *Plan) loadStaged(s *pgsession.Session, rows Rows, result *Result) error {
	st, err := p.stage(s, rows)
	if err != nil {
		return err
	}
	if err := st.apply("true", result); err != nil {
		return st.blame(err, rows)
	}
	for _, f := range p.Fields {
		if f.Column.identityAlways && !f.Key && result.Updated > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("column %q is GENERATED ALWAYS, so the rows that were updated keep their values in it", f.Column.Name))
		}
	}
	return s.Exec("DROP TABLE " + stageSQL)
}

func (st *stage) keys() []string {
	var keys []string
	for _, f := range st.Fields {
		if f.Key {
			keys = append(keys, f.Column.Name)
		}
	}
	return keys
}

// checkKeys returns an error for the first key that two rows have.
func (st *stage) checkKeys(rows Rows) error {
	keys := quoteAll("", st.keys())
	if err := st.session.Exec("ANALYZE " + stageSQL + " (" + keys + ")"); err != nil {
		return err
	}
	var key string
	var first, second int64
	err := queryRow(st.session, fmt.Sprintf(`SELECT key, previous, number FROM (
			SELECT concat_ws(', ', %[1]s), lag(%[2]s) OVER (PARTITION BY %[1]s ORDER BY %[2]s), %[2]s
			FROM %[3]s WHERE (%[1]s) IN (SELECT %[1]s FROM %[3]s GROUP BY %[1]s HAVING count(*) > 1)
		) AS repeated (key, previous, number) WHERE previous IS NOT NULL ORDER BY number LIMIT 1`,
		keys, st.number, stageSQL)).Scan(&key, &first, &second)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return st.session.Explain(err)
	}
	return Refuse("%s and %s have the same key, (%s)=(%s); remove one, or add a column to --upsert",
		rows.Position(first), rows.Position(second), strings.Join(st.keys(), ", "), key)
}

// apply moves the staged rows that meet a condition into the table, or none of
// them. Unlike ON CONFLICT, an update and then an insert need no unique index,
// draw on no sequence for rows that exist, and allow a file to leave out
// columns that new rows must have.
func (st *stage) apply(condition string, result *Result) error {
	var matches, assignments []string
	for _, f := range st.Fields {
		switch name := quote(f.Column.Name); {
		case f.Key:
			matches = append(matches, "t."+name+" = s."+name)
		case !f.Column.identityAlways:
			assignments = append(assignments, name+" = s."+name)
		}
	}
	target, match, names := st.Table.Name.Sanitize(), strings.Join(matches, " AND "), st.columnNames()
	update := fmt.Sprintf("UPDATE %s AS t SET %s FROM %s AS s WHERE %s AND %s",
		target, strings.Join(assignments, ", "), stageSQL, match, condition)
	if st.upsert {
		condition += fmt.Sprintf(" AND NOT EXISTS (SELECT FROM %s AS t WHERE %s)", target, match)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s AS s WHERE %s ORDER BY s.%s",
		target, quoteAll("", names), quoteAll("s.", names), stageSQL, condition, st.number)

	return attempt(st.session, func() (err error) {
		if !st.upsert || len(assignments) == 0 {
			result.Inserted, err = exec(st.session, insert)
			return err
		}
		// In one statement, both see the table as it was: a row that the update
		// takes out of a view is not inserted again. Foreign keys wait for its end.
		return st.session.Explain(queryRow(st.session, fmt.Sprintf(`WITH decant_updated AS (%s RETURNING 1), decant_inserted AS (%s RETURNING 1)
			SELECT (SELECT count(*) FROM decant_updated), (SELECT count(*) FROM decant_inserted)`, update, insert)).Scan(&result.Updated, &result.Inserted))
	})
}

// blame finds the first row that the server refuses, which it does not name.
// It applies the first half of the rows, and goes on with that half if it
// fails and with the other if not, so the work is that of two loads at most.
func (st *stage) blame(failure error, rows Rows) error {
	whole, ok := rowError(failure)
	if !ok {
		return failure
	}
	try := func(low, high int64) error {
		return st.apply(fmt.Sprintf("s.%s BETWEEN %d AND %d", st.number, low, high), &Result{})
	}
	var low, high int64
	if try(1, 0) != nil || // it fails with no rows too
		queryRow(st.session, fmt.Sprintf("SELECT min(%[1]s), max(%[1]s) FROM %s", st.number, stageSQL)).Scan(&low, &high) != nil {
		return whole
	}
	for low < high {
		if middle := low + (high-low)/2; try(low, middle) == nil {
			low = middle + 1
		} else {
			high = middle
		}
	}
	// A row that refers to a later one fails by itself, and is not to blame.
	single, ok := rowError(try(low, low))
	if !ok || single.Err.Code == pgerrcode.ForeignKeyViolation && single.Err.Detail != whole.Err.Detail {
		return whole
	}
	single.Position = rows.Position(low)
	return single
}
