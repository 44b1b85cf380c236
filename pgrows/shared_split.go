package pgrows

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

const (
	// minPiecePages keeps a piece worth its round trips: 1 MB, with the usual pages.
	minPiecePages = 128
	// piecesPerJob lets the jobs end together, though rows are spread unevenly.
	piecesPerJob = 8
)

// A plan is how one statement is read.
type plan struct {
	Statement
	// pieces are queries that together give each of its rows once.
	pieces []string
}

func wholePlans(statements []Statement) []plan {
	plans := make([]plan, len(statements))
	for i, statement := range statements {
		plans[i] = plan{statement, []string{statement.SQL}}
	}
	return plans
}

// A layout is how a table is stored. Its leaves are the table itself, or its
// partitions.
type layout struct {
	Position int // among the plans, from 1
	Kind     string
	// Obstacle says why the table cannot be split, or is empty.
	Obstacle        string
	Leaves          string // their OIDs, between commas
	Pages, MaxPages int64  // of all the leaves, and of the largest
}

const layoutQuery = `
SELECT t.position, c.relkind::text,
	CASE
		WHEN c.relkind = 'v' THEN 'it is a view'
		WHEN c.relkind = 'm' THEN 'it is a materialized view'
		WHEN NOT leaves.plain THEN 'it is not stored in ordinary pages'
		WHEN c.relkind = 'r' AND leaves.count > 1 THEN 'other tables inherit from it'
		WHEN NOT pg_catalog.has_table_privilege(c.oid, 'SELECT') THEN 'the role is granted only its columns'
		ELSE ''
	END,
	coalesce(leaves.oids, ''), coalesce(leaves.pages, 0)::int8, coalesce(leaves.max_pages, 0)
FROM pg_catalog.unnest($1::text[]) WITH ORDINALITY AS t(name, position)
JOIN pg_catalog.pg_class AS c ON c.oid = pg_catalog.to_regclass(nullif(t.name, ''))
CROSS JOIN LATERAL (
	WITH RECURSIVE tree(oid) AS (
		SELECT c.oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid
	)
	SELECT count(*), bool_and(plain), string_agg(oid::text, ','), sum(pages), max(pages)
	FROM tree JOIN pg_catalog.pg_class USING (oid),
		LATERAL (SELECT relkind = 'r' AND relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap')) AS a(plain),
		LATERAL (SELECT CASE WHEN plain THEN pg_catalog.pg_relation_size(oid) / current_setting('block_size')::int8 END) AS b(pages)
	WHERE relkind <> 'p'
) AS leaves(count, plain, oids, pages, max_pages)`

// split divides the large tables into pieces, and gives a notice for each
// statement that no size would let it divide.
func (s *SharedSnapshot) split(session *pgsession.Session, jobs int) error {
	tables := make([]string, len(s.plans))
	for i, p := range s.plans {
		switch {
		case p.Table == "" && p.Name == "":
			s.noticef("a query is read on one connection: only a table can be split")
		case p.Table == "":
			s.noticef("the query %q is read on one connection: only a table can be split", p.Name)
		case p.Setup != nil:
			s.noticef("%s is read on one connection: it has a Setup of its own", p.Table)
		default:
			tables[i] = p.Table
		}
	}
	rows, _ := session.Conn.Query(session.Context(), layoutQuery, pgx.QueryExecModeExec, tables) // CollectRows has the error
	layouts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[layout])
	if err != nil {
		return session.Explain(err)
	}
	for _, l := range layouts {
		p := &s.plans[l.Position-1]
		if l.Obstacle != "" {
			s.noticef("%s is read on one connection: %s", p.Table, l.Obstacle)
		} else if n := min(int64(jobs)*piecesPerJob, l.Pages/minPiecePages, l.MaxPages); n > 1 {
			p.pieces = l.pieces(p.SQL, n)
		}
	}
	return nil
}

// pieces divides a query of the whole table into n ranges of pages. The snapshot
// sees one version of each row, which no update or vacuum moves while the table
// is locked, so that version is in exactly one range. The last range is open,
// and so the sizes affect only the balance.
//
// A partitioned table is read through its parent, whose grants, policies and
// order of columns then hold: each piece is that range of every partition.
func (l layout) pieces(sql string, n int64) []string {
	pieces := make([]string, n)
	for i := range n {
		pieces[i] = fmt.Sprintf("%s WHERE ctid >= '(%d,0)'", sql, l.MaxPages*i/n)
		if i < n-1 {
			pieces[i] += fmt.Sprintf(" AND ctid < '(%d,0)'", l.MaxPages*(i+1)/n)
		}
		if l.Kind == "p" { // the lock does not keep a partition from being attached between two pieces
			pieces[i] += " AND tableoid = ANY ('{" + l.Leaves + "}')"
		}
	}
	return pieces
}
