package pgrows

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/pg/pgdecode"
	"github.com/decant-db/decant/internal/pg/sqltext"
)

// convertToJSON returns a query in which to_json converts each of sql's fields
// that would arrive as text, and the fields of that query. Only the server can
// do this for every type: the text of a record does not give its fields' types,
// and an extension's type may have its own cast to json.
func convertToJSON(sql string, fields []pgconn.FieldDescription) (string, []pgconn.FieldDescription) {
	fields = slices.Clone(fields)
	names, outputs := make([]string, len(fields)), make([]string, len(fields))
	for i := range fields {
		names[i] = "c" + strconv.Itoa(i)
		outputs[i] = names[i]
		if !pgdecode.Known(fields[i].DataTypeOID) {
			outputs[i], fields[i].DataTypeOID = "pg_catalog.to_json("+names[i]+")", pgtype.JSONOID
		}
	}
	if !slices.Equal(names, outputs) {
		sql = "SELECT " + strings.Join(outputs, ",") + " FROM (" + sqltext.TrimEnd(sql) + ") AS q(" + strings.Join(names, ",") + ")"
	}
	return sql, fields
}
