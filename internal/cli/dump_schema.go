package cli

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/pgrows"
)

// schemaTablesSQL lists a schema's tables that have columns. A partition is left
// to its parent, if that is in the schema too. There is no row if there is no
// such schema.
const schemaTablesSQL = `
SELECT ARRAY(
	SELECT pg_catalog.format('%I.%I', n.nspname, c.relname)
	FROM pg_catalog.pg_class AS c
	WHERE c.relnamespace = n.oid AND c.relkind IN ('r', 'p')
	AND EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
	AND NOT EXISTS (
		SELECT FROM pg_catalog.pg_partition_ancestors(c.oid) AS a
		JOIN pg_catalog.pg_class AS parent ON parent.oid = a.relid
		WHERE parent.oid <> c.oid AND parent.relnamespace = n.oid)
	ORDER BY c.relname)
FROM pg_catalog.pg_namespace AS n WHERE n.nspname = $1`

// parseSchema reads a schema's name as SQL does.
func parseSchema(text string) (string, error) {
	name, err := sqltext.ParseName(text)
	if err != nil || len(name) != 1 {
		return "", fmt.Errorf(`%q is not a schema's name: put double quotes around one that has capitals, spaces or punctuation, as in '"Sales 2024"'`, text)
	}
	return name[0], nil
}

// listSchemas adds the tables of q's schemas to its statements.
func (q *queries) listSchemas(ctx context.Context, db pgrows.DB) error {
	for _, schema := range q.schemas {
		rows, _ := db.Query(ctx, schemaTablesSQL, pgx.QueryExecModeExec, schema) // CollectRows has the error
		found, err := pgx.CollectRows(rows, pgx.RowTo[[]string])
		switch {
		case err != nil && ctx.Err() != nil:
			return withStatus(exitData, context.Cause(ctx))
		case err != nil:
			return err
		case len(found) == 0:
			return withStatus(exitData, fmt.Errorf("there is no schema %q", schema))
		case len(found[0]) == 0:
			return withStatus(exitData, withHint(fmt.Errorf("schema %q has no tables", schema), "Name a view with --table."))
		}
		for _, name := range found[0] {
			q.statements, q.scripts = append(q.statements, pgrows.Statement{Table: name}), append(q.scripts, nil)
		}
	}
	return nil
}
