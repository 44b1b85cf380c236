package sqlrows

import (
	"database/sql"
	"reflect"
	"slices"
	"time"

	"github.com/decant-db/decant/table"
)

// A driverType is a type's name and the Go type that the driver suggests for it.
// It takes both to tell SQL Server's MONEY and BIT from PostgreSQL's.
type driverType struct {
	name     string
	scanType reflect.Type
}

var guidType = driverType{"UNIQUEIDENTIFIER", reflect.TypeFor[[]byte]()}

// sqlServerTypes are those of microsoft/go-mssqldb that no other driver has.
var sqlServerTypes = map[driverType]table.Column{
	{"MONEY", reflect.TypeFor[[]byte]()}:            {Kind: table.KindDecimal, Precision: 19, Scale: 4},
	{"SMALLMONEY", reflect.TypeFor[[]byte]()}:       {Kind: table.KindDecimal, Precision: 10, Scale: 4},
	{"DATETIME2", reflect.TypeFor[time.Time]()}:     {Kind: table.KindTimestamp},
	{"SMALLDATETIME", reflect.TypeFor[time.Time]()}: {Kind: table.KindTimestamp},
	{"BIT", reflect.TypeFor[bool]()}:                {Kind: table.KindBool},
	guidType:                                        {Kind: table.KindUUID},
}

func isGUID(t *sql.ColumnType) bool {
	return driverType{t.DatabaseTypeName(), t.ScanType()} == guidType
}

// A guidScanner puts the bytes of SQL Server's UNIQUEIDENTIFIER in a UUID's
// order. The server sends each of the first three groups backward.
type guidScanner struct {
	next  *scanner
	bytes []byte
	boxed any // bytes, which would be allocated for again each time that they were passed on
}

func newGUIDScanner(next *scanner) *guidScanner {
	bytes := make([]byte, 16)
	return &guidScanner{next, bytes, bytes}
}

func (s *guidScanner) Scan(src any) error {
	if b, ok := src.([]byte); ok && len(b) == len(s.bytes) {
		copy(s.bytes, b)
		slices.Reverse(s.bytes[:4])
		slices.Reverse(s.bytes[4:6])
		slices.Reverse(s.bytes[6:8])
		src = s.boxed
	}
	return s.next.Scan(src)
}
