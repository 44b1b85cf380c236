package load

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgsession"
)

// checkSequences warns of each sequence that will hand out a key which the
// table now has. It looks only where the user may.
func (p *Plan) checkSequences(s *pgsession.Session, result *Result) error {
	type sequence struct {
		Column, Name string
		Step         int64
	}
	rows, _ := s.Conn.Query(s.Context(), sequencesQuery, pgx.QueryExecModeExec, p.Table.oid, p.columnNames())
	sequences, err := pgx.CollectRows(rows, pgx.RowToStructByPos[sequence])
	if err != nil {
		return s.Explain(err)
	}
	for _, seq := range sequences {
		extreme, reached := "max", ">="
		if seq.Step < 0 {
			extreme, reached = "min", "<="
		}
		var fix string
		err := queryRow(s, fmt.Sprintf(`SELECT format('SELECT setval(%%L, %%s)', $1::text, key)
			FROM (SELECT %s(%s) FROM %s) AS t (key), %s
			WHERE key %s last_value::numeric + CASE WHEN is_called THEN %d ELSE 0 END`,
			extreme, quote(seq.Column), p.Table.Name.Sanitize(), seq.Name, reached, seq.Step), seq.Name).Scan(&fix)
		if err == nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"sequence %s is behind the values in column %q, so later inserts may collide with them; move it on with: %s", seq.Name, seq.Column, fix))
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return s.Explain(err)
		}
	}
	return nil
}

// sequencesQuery finds the sequence of an identity column, and any that a
// default draws on.
const sequencesQuery = `
SELECT attname, seqrelid::regclass::text, seqincrement
FROM pg_attribute, LATERAL (
	SELECT objid FROM pg_depend
	WHERE classid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i'
	UNION
	SELECT refobjid FROM pg_attrdef JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
	WHERE adrelid = attrelid AND adnum = attnum AND refclassid = 'pg_class'::regclass
) used (oid)
JOIN pg_sequence ON seqrelid = used.oid
JOIN pg_class ON pg_class.oid = seqrelid
WHERE attrelid = $1::oid AND attname = ANY ($2::text[]) AND atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype)
	AND has_table_privilege(seqrelid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')
	AND has_column_privilege(attrelid, attnum, 'SELECT')
ORDER BY attnum`
