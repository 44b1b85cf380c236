package sqlrows_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/decant-db/decant/sqlrows"
	"github.com/decant-db/decant/table"
)

// A oneValue is a driver whose every query gives one value of a named type. It
// stands in for microsoft/go-mssqldb, whose server the tests cannot run.
type oneValue struct {
	driver.Conn
	typeName string
	value    any
	read     bool
}

func (d oneValue) Connect(context.Context) (driver.Conn, error) { return &d, nil }
func (oneValue) Driver() driver.Driver                          { return nil }
func (oneValue) Close() error                                   { return nil }
func (oneValue) Columns() []string                              { return []string{"v"} }
func (d oneValue) ColumnTypeDatabaseTypeName(int) string        { return d.typeName }
func (d oneValue) ColumnTypeScanType(int) reflect.Type          { return reflect.TypeOf(d.value) }

func (d oneValue) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return &d, nil
}

func (d *oneValue) Next(row []driver.Value) error {
	if d.read {
		return io.EOF
	}
	d.read, row[0] = true, d.value
	return nil
}

// The names, Go types and values are those that types.go of go-mssqldb 1.12 gives.
func TestSQLServerTypes(t *testing.T) {
	const uuid = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
	sent := []byte("\xff\x19\x96\x6f\x86\x8b\x11\xd0\xb4\x2d\x00\xc0\x4f\xc9\x64\xff")
	converted := []byte("\x6f\x96\x19\xff\x8b\x86\xd0\x11\xb4\x2d\x00\xc0\x4f\xc9\x64\xff")
	moment := time.Date(2024, 6, 1, 8, 30, 0, 123456700, time.UTC)
	for _, c := range []struct {
		typeName    string
		value       any
		asked, kind table.Kind
		want        string
	}{
		{"MONEY", []byte("12.3400"), 0, table.KindDecimal, "12.3400"},
		{"MONEY", []byte("-922337203685477.5808"), 0, table.KindDecimal, "-922337203685477.5808"},
		{"SMALLMONEY", []byte("-0.0001"), 0, table.KindDecimal, "-0.0001"},
		{"DECIMAL", []byte("1.50"), 0, table.KindDecimal, "1.50"},
		{"UNIQUEIDENTIFIER", sent, 0, table.KindUUID, uuid},
		{"UNIQUEIDENTIFIER", sent, table.KindText, table.KindText, uuid},
		{"UNIQUEIDENTIFIER", converted, table.KindUUID, table.KindUUID, uuid},
		{"DATETIME2", moment, 0, table.KindTimestamp, "2024-06-01 08:30:00.123456"},
		{"SMALLDATETIME", moment.Truncate(time.Minute), 0, table.KindTimestamp, "2024-06-01 08:30:00"},
		{"DATETIMEOFFSET", moment.In(time.FixedZone("", 7200)), 0, table.KindTimestampTZ, "2024-06-01 10:30:00.123456+02"},
		{"TIME", time.Date(1, 1, 1, 8, 30, 0, 0, time.UTC), 0, table.KindTimeOfDay, "08:30:00"},
		{"REAL", float64(float32(0.1)), table.KindFloat32, table.KindFloat32, "0.1"},
		{"BIT", true, 0, table.KindBool, table.Bool(true).String()},
		{"IMAGE", []byte("12"), 0, table.KindBytes, `\x3132`},
		{"MONEY", "$12.34", 0, table.KindText, "$12.34"}, // PostgreSQL's
	} {
		db, opts := sql.OpenDB(oneValue{typeName: c.typeName, value: c.value}), &sqlrows.Options{}
		if c.asked != 0 {
			opts.Kinds = map[string]table.Kind{"v": c.asked}
		}
		loaded, err := table.Load(t.Context(), sqlrows.FromFunc(func(ctx context.Context) (*sql.Rows, error) { return db.QueryContext(ctx, "") }, opts))
		if err := errors.Join(err, db.Close()); err != nil {
			t.Fatal(c.typeName, err)
		}
		if v := loaded.Value(0, 0); v.Kind() != c.kind || loaded.Columns()[0].Kind != c.kind || v.String() != c.want {
			t.Errorf("%s gave the %s %s, want the %s %s", c.typeName, v.Kind(), v, c.kind, c.want)
		}
		loaded.Release()
	}
}
