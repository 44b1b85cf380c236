package pgbind

import (
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestAPlanIsMadeOnceForEachShapeAndOldOnesAreForgotten(t *testing.T) {
	type row struct{ ID int }
	planOf := func(oid uint32) *plan {
		p, err := planFor(reflect.TypeFor[row](), []pgconn.FieldDescription{{Name: "id", DataTypeOID: oid}})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	first := planOf(0)
	for oid := uint32(1); oid < maxShapes; oid++ {
		if planOf(oid) == first {
			t.Fatal("two shapes share a plan")
		}
	}
	if planOf(0) != first {
		t.Error("the plan was made again")
	}
	if planOf(maxShapes); planOf(0) == first {
		t.Error("the oldest plan outlived the bound")
	}
}
