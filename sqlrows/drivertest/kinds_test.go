package drivertest

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/sqlrows"
	"github.com/decant-db/decant/table"
)

// A sample is a literal to store in a column of some type, and the kind and
// text that must come back.
type sample struct{ columnType, literal, want string }

func (d database) store(t *testing.T, s sample) {
	t.Helper()
	d.run(t, "DROP TABLE IF EXISTS sample", "CREATE TABLE sample (n int, v "+s.columnType+")",
		"INSERT INTO sample VALUES (1, NULL), (2, "+s.literal+")")
}

func checkSamples(t *testing.T, d database, opts *sqlrows.Options, samples []sample) {
	t.Helper()
	for _, s := range samples {
		d.store(t, s)
		// An argument makes most drivers change to a binary protocol.
		// The comment in the query keeps pgx from reusing a plan for another type.
		placeholder := map[bool]string{true: "?", false: "$1"}[d.driver == "mysql"]
		for condition, args := range map[string][]any{"n > 0": nil, "n > " + placeholder: {0}} {
			loaded, err := table.Load(t.Context(), sqlrows.FromFunc(func(ctx context.Context) (*sql.Rows, error) {
				return d.QueryContext(ctx, "SELECT v FROM sample WHERE "+condition+" ORDER BY n -- "+s.columnType, args...)
			}, opts))
			if err != nil {
				if !strings.HasPrefix(s.want, "error ") || !strings.Contains(err.Error(), `row 2: column "v" is of kind `+s.want[6:]) {
					t.Errorf("%s %s: %v; want %s", s.columnType, s.literal, err, s.want)
				}
				continue
			}
			column, v := loaded.Columns()[0], loaded.Value(1, 0)
			got := column.Kind.String()
			if column.Precision > 0 {
				got += fmt.Sprintf("(%d,%d)", column.Precision, column.Scale)
			}
			if v.Kind() != column.Kind {
				got += "/" + v.Kind().String()
			}
			if v.Kind() == table.KindTimestampTZ {
				v = table.TimestampTZ(v.Time()) // drivers choose the offset
			}
			if got += " " + v.String(); got != s.want || !loaded.Value(0, 0).IsNull() {
				t.Errorf("%s %s where %s: got %q after %s, want %q after null",
					s.columnType, s.literal, condition, got, loaded.Value(0, 0).Kind(), s.want)
			}
			loaded.Release()
		}
	}
}

func withKind(kind table.Kind) *sqlrows.Options {
	return &sqlrows.Options{Kinds: map[string]table.Kind{"v": kind}}
}

func TestPostgreSQLTypesKeepTheirKindsAndValues(t *testing.T) {
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	for _, driver := range []string{"pgx", "postgres"} {
		t.Run(driver, func(t *testing.T) {
			d := open(t, driver, pgtest.URL(t))
			d.run(t, "CREATE TYPE mood AS ENUM ('calm')")
			checkSamples(t, d, nil, []sample{
				{"bool", "true", "bool t"},
				{"int2", "-5", "int -5"},
				{"int8", "7300000000000000019", "int 7300000000000000019"},
				{"oid", "4000000000", "int 4000000000"},
				{"float4", "0.1", "float32 0.1"},
				{"float8", "'-Infinity'", "float64 -Infinity"},
				{"numeric", "98765432109876543210.120", "decimal 98765432109876543210.120"},
				{"numeric", "0.00000004", "decimal 0.00000004"},
				{"numeric(12,2)", "1250.5", "decimal(12,2) 1250.50"},
				{"numeric(12,2)", "'NaN'", "decimal(12,2) NaN"},
				{"text", "''", "text "},
				{"varchar(9)", "'thé'", "text thé"},
				{"bytea", `'\x4100'`, `bytes \x4100`},
				{"bytea", "''", `bytes \x`},
				{"uuid", "'" + id + "'", "uuid " + id},
				{"date", "'0044-03-15 BC'", "date 0044-03-15 BC"},
				{"date", "'infinity'", "date infinity"},
				{"time", "'08:30:00.25'", "timeofday 08:30:00.25"},
				{"time", "'24:00'", "timeofday 24:00:00"},
				{"timetz", "'08:30+05:30'", "text 08:30:00+05:30"},
				{"timestamp", "'10450-02-03 04:05:06.000007'", "timestamp 10450-02-03 04:05:06.000007"},
				{"timestamp", "'-infinity'", "timestamp -infinity"},
				{"timestamptz", "'2024-07-01 08:30+09'", "timestamptz 2024-06-30 23:30:00+00"},
				{"timestamptz", "'infinity'", "timestamptz infinity"},
				{"jsonb", `'{"a":1.10}'`, `json {"a": 1.10}`},
				{"interval", "'1 day'", "text 1 day"},
				{"int4[]", "'{1,NULL}'", "text {1,NULL}"},
				{"bit(3)", "'101'", "text 101"},
				{"xml", "'<a/>'", "text <a/>"},
			})
			checkSamples(t, d, withKind(table.KindText), []sample{{"date", "'2024-02-29'", "text 2024-02-29"}})
			if v := load(t, sqlrows.Query(d, "SELECT 'calm'::mood")).Value(0, 0); v.Kind() != table.KindText || v.String() != "calm" {
				t.Errorf("an enum is %s %q", v.Kind(), v)
			}
		})
	}
}

func TestMariaDBTypesKeepTheirKindsAndValues(t *testing.T) {
	dsn := startMariaDB(t) + "?sql_mode=%27%27"
	for _, parseTime := range []string{"false", "true"} {
		checkSamples(t, open(t, "mysql", dsn+"&parseTime="+parseTime), nil, []sample{
			{"date", "'2024-02-29'", "date 2024-02-29"},
			{"datetime(6)", "'9999-12-31 23:59:59.000001'", "timestamp 9999-12-31 23:59:59.000001"},
			{"timestamp null", "'2024-06-30 23:30:00'", "timestamp 2024-06-30 23:30:00"},
		})
	}
	d := open(t, "mysql", dsn)
	checkSamples(t, d, nil, []sample{
		{"tinyint(1)", "1", "int 1"},
		{"int unsigned", "4000000000", "int 4000000000"},
		{"bigint", "-9223372036854775808", "int -9223372036854775808"},
		{"bigint unsigned", "18446744073709551615", "decimal 18446744073709551615"},
		{"year", "2024", "int 2024"},
		{"float", "0.1", "float64 0.1"},
		{"double", "0.1", "float64 0.1"},
		{"decimal(40,3)", "98765432109876543210.12", "decimal(40,3) 98765432109876543210.120"},
		{"decimal(8,2) zerofill", "0.5", "decimal(8,2) 0.50"},
		{"varchar(9)", "''", "text "},
		{"mediumtext", "'thé 😀'", "text thé 😀"},
		{"enum('calm')", "'calm'", "text calm"},
		{"varbinary(4)", "'AB'", `bytes \x4142`},
		{"blob", "''", `bytes \x`},
		{"bit(9)", "257", `bytes \x0101`},
		{"time(3)", "'08:30:00.25'", "timeofday 08:30:00.25"},
		{"time", "'24:00:01'", `error timeofday, which cannot hold "24:00:01"`},
		{"time", "'-01:00:00'", `error timeofday, which cannot hold "-01:00:00"`},
		{"date", "'0000-00-00'", `error date, which cannot hold "0000-00-00"`},
	})
	checkSamples(t, d, withKind(table.KindMixed), []sample{
		{"time", "'838:59:59'", "mixed/text 838:59:59"},
		{"date", "'0000-00-00'", "mixed/text 0000-00-00"},
		{"date", "'2024-02-29'", "mixed/date 2024-02-29"},
	})
	checkSamples(t, d, withKind(table.KindBool), []sample{
		{"tinyint(1)", "1", "bool t"}, {"bit(1)", "0", "bool f"}, {"tinyint(1)", "2", "error bool"},
	})
	checkSamples(t, d, withKind(table.KindJSON), []sample{{"json", "'[1]'", "json [1]"}, {"text", "'[1'", "error json"}})
	checkSamples(t, d, withKind(table.KindUUID), []sample{
		{"binary(16)", "'0123456789abcdef'", "uuid 30313233-3435-3637-3839-616263646566"}, {"text", "'no'", "error uuid"},
	})
}

func TestSQLiteTypesKeepTheirKindsAndValues(t *testing.T) {
	d := openSQLite(t)
	checkSamples(t, d, nil, []sample{
		{"boolean", "1", "bool t"},
		{"integer", "7300000000000000019", "int 7300000000000000019"},
		{"real", "0.1", "float64 0.1"},
		{"decimal(12, 2)", "1250.5", "decimal(12,2) 1250.50"},
		{"decimal(12,2)", "-7", "decimal(12,2) -7.00"},
		{"decimal(12,2)", "0.125", "decimal(12,2) 0.125"},
		{"numeric", "0.00000004", "decimal 0.00000004"},
		{"varchar(9)", "''", "text "},
		{"blob", "x'4142'", `bytes \x4142`},
		{"blob", "x''", `bytes \x`},
		{"date", "'2024-02-29'", "date 2024-02-29"},
		{"time", "'08:30'", "timeofday 08:30:00"},
		{"datetime", "'2024-06-30T23:30:00.5'", "timestamp 2024-06-30 23:30:00.5"},
		{"timestamptz", "'2024-07-01 08:30:00+09:00'", "timestamptz 2024-06-30 23:30:00+00"},
		{"json", "'5'", "json 5"},
		{"", "1.5", "mixed/float64 1.5"},
		{"", "x'4142'", `mixed/bytes \x4142`},
		{"money", "3", "mixed/int 3"},
		{"integer", "'n/a'", `error int, which cannot hold "n/a"`},
		{"integer", "1.5", `error int, which cannot hold "1.5"`},
		{"numeric", "'n/a'", "error decimal"},
		{"date", "'2024-02-29 10:00:00'", "error date"},
		{"datetime", "1700000000", "error timestamp"},
	})
	checkSamples(t, d, withKind(table.KindMixed), []sample{{"integer", "'n/a'", "mixed/text n/a"}})
	checkSamples(t, d, withKind(table.KindDecimal), []sample{
		{"text", "'98765432109876543210.120'", "decimal 98765432109876543210.120"},
	})
	checkSamples(t, d, withKind(table.KindFloat32), []sample{{"real", "1e39", "error float32"}})
}
