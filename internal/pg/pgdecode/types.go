package pgdecode

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/decant-db/decant/internal/pg/pgnumeric"
	"github.com/decant-db/decant/table"
)

// A knownType is one whose values keep their kind. Its columns are described
// without a look at the catalogue, which would cost every query a round trip.
type knownType struct {
	oid, arrayOID uint32
	// The modifier, if there is one, stands between the name and the suffix.
	name, suffix string
	bits         int
}

var knownTypes = [...]knownType{
	{oid: pgtype.BoolOID, arrayOID: pgtype.BoolArrayOID, name: "boolean"},
	{oid: pgtype.Int2OID, arrayOID: pgtype.Int2ArrayOID, name: "smallint", bits: 16},
	{oid: pgtype.Int4OID, arrayOID: pgtype.Int4ArrayOID, name: "integer", bits: 32},
	{oid: pgtype.Int8OID, arrayOID: pgtype.Int8ArrayOID, name: "bigint", bits: 64},
	{oid: pgtype.Float4OID, arrayOID: pgtype.Float4ArrayOID, name: "real"},
	{oid: pgtype.Float8OID, arrayOID: pgtype.Float8ArrayOID, name: "double precision"},
	{oid: pgtype.NumericOID, arrayOID: pgtype.NumericArrayOID, name: "numeric"},
	{oid: pgtype.TextOID, arrayOID: pgtype.TextArrayOID, name: "text"},
	{oid: pgtype.VarcharOID, arrayOID: pgtype.VarcharArrayOID, name: "character varying"},
	{oid: pgtype.BPCharOID, arrayOID: pgtype.BPCharArrayOID, name: "bpchar"},
	{oid: pgtype.NameOID, arrayOID: pgtype.NameArrayOID, name: "name"},
	{oid: pgtype.ByteaOID, arrayOID: pgtype.ByteaArrayOID, name: "bytea"},
	{oid: pgtype.UUIDOID, arrayOID: pgtype.UUIDArrayOID, name: "uuid"},
	{oid: pgtype.DateOID, arrayOID: pgtype.DateArrayOID, name: "date"},
	{oid: pgtype.TimeOID, arrayOID: pgtype.TimeArrayOID, name: "time", suffix: " without time zone"},
	{oid: pgtype.TimestampOID, arrayOID: pgtype.TimestampArrayOID, name: "timestamp", suffix: " without time zone"},
	{oid: pgtype.TimestamptzOID, arrayOID: pgtype.TimestamptzArrayOID, name: "timestamp", suffix: " with time zone"},
	{oid: pgtype.JSONOID, arrayOID: pgtype.JSONArrayOID, name: "json"},
	{oid: pgtype.JSONBOID, arrayOID: pgtype.JSONBArrayOID, name: "jsonb"},
}

// findKnown returns the type that oid is, or is an array of, or else nil.
func findKnown(oid uint32) *knownType {
	for i := range knownTypes {
		if t := &knownTypes[i]; t.oid == oid || t.arrayOID == oid {
			return t
		}
	}
	return nil
}

// Known reports whether the values of a type, or its elements, keep their kind.
// Those of any other type are text.
func Known(oid uint32) bool { return findKnown(oid) != nil }

// spell returns the type's name as format_type gives it.
func (t *knownType) spell(modifier int32) string {
	const lengthOffset = 4 // what the modifier of a text type adds to its length
	switch {
	case modifier < 0:
		return t.name + t.suffix
	case t.oid == pgtype.NumericOID:
		precision, scale := pgnumeric.Digits(modifier)
		return "numeric(" + strconv.Itoa(precision) + "," + strconv.Itoa(scale) + ")"
	case t.oid == pgtype.BPCharOID:
		return "character(" + strconv.Itoa(int(modifier-lengthOffset)) + ")"
	case t.oid == pgtype.VarcharOID:
		modifier -= lengthOffset
	}
	return t.name + "(" + strconv.Itoa(int(modifier)) + ")" + t.suffix
}

// columnOf describes a column of a type, as far as that needs no catalogue.
func columnOf(oid uint32, modifier int32) table.Column {
	t := findKnown(oid)
	if t == nil {
		return table.Column{Kind: table.KindText}
	}
	column := table.Column{Kind: codecFor(t.oid).kind, Bits: t.bits, Type: t.spell(modifier)}
	if column.Kind == table.KindDecimal {
		column.Precision, column.Scale = pgnumeric.Digits(modifier)
	}
	if oid == t.oid {
		return column
	}
	return table.Column{Kind: table.KindText, Type: column.Type + "[]", List: listOf(column, ','), AppendJSON: arrayRenderer(oid)}
}

// describeQuery gives each type's name and, for an array, its delimiter and the
// type and modifier of its elements beneath any domains.
const describeQuery = `
SELECT pg_catalog.format_type(f.type, f.modifier), element.delimiter, element.type, element.modifier
FROM ROWS FROM (pg_catalog.unnest($1::pg_catalog.oid[]), pg_catalog.unnest($2::pg_catalog.int4[]))
	WITH ORDINALITY AS f(type, modifier, position)
LEFT JOIN LATERAL (
	WITH RECURSIVE chain(delimiter, type, modifier, depth) AS (
		SELECT e.typdelim, e.oid, f.modifier, 0
		FROM pg_catalog.pg_type AS e
		WHERE e.typarray = f.type AND e.oid = (SELECT typelem FROM pg_catalog.pg_type WHERE oid = f.type)
		UNION ALL
		SELECT delimiter, d.typbasetype, d.typtypmod, depth + 1
		FROM chain JOIN pg_catalog.pg_type AS d ON d.oid = chain.type AND d.typtype = 'd'
	)
	SELECT * FROM chain ORDER BY depth DESC LIMIT 1
) AS element ON true
ORDER BY f.position`

// Describe completes the columns whose types are not [Known], from the server's
// catalogue. If there are none, it does not use conn.
func (d *Decoder) Describe(ctx context.Context, conn *pgconn.PgConn, fields []pgconn.FieldDescription) error {
	var columns []*table.Column
	var oids, modifiers []byte
	for i, field := range fields {
		if !Known(field.DataTypeOID) {
			columns = append(columns, &d.Columns[i])
			oids, modifiers = fmt.Appendf(oids, ",%d", field.DataTypeOID), fmt.Appendf(modifiers, ",%d", field.TypeModifier)
		}
	}
	if len(columns) == 0 {
		return nil
	}
	oids[0], modifiers[0] = '{', '{'
	result := conn.ExecParams(ctx, describeQuery, [][]byte{append(oids, '}'), append(modifiers, '}')}, nil, nil, []int16{pgtype.BinaryFormatCode}).Read()
	for i, row := range result.Rows {
		name, delimiter, elementOID, elementModifier := row[0], row[1], row[2], row[3]
		columns[i].Type = string(name)
		if len(delimiter) == 1 && columns[i].Kind == table.KindText {
			columns[i].List = listOf(columnOf(uint32(int32At(elementOID)), int32At(elementModifier)), delimiter[0])
		}
	}
	return result.Err
}
