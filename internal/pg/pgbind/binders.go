package pgbind

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// A decode puts a raw value, which is nil for NULL, into a field that is zero.
type decode func(src []byte) error

// A binder ties the decoding that was chosen for a column to a field.
type binder func(r *result, dst reflect.Value) decode

// firstUserOID is where the types that are not built in start, such as enums.
const firstUserOID = 16384

// binderFor chooses how a column becomes a value of type t.
func binderFor(t reflect.Type, c column) binder {
	switch {
	case t.Kind() == reflect.Pointer && t.Name() == "":
		if inner := directBinder(t.Elem(), c); inner != nil {
			return bindPointer(inner)
		}
	case isSQLNull(t):
		if inner := directBinder(t.Field(0).Type, c); inner != nil {
			return bindSQLNull(inner)
		}
	case isUUID(t) && c.isBinary(pgtype.UUIDOID):
		return orPgxForNull(bindUUID, c)
	default:
		if direct := directBinder(t, c); direct != nil {
			return direct
		}
	}
	return c.bindPgx
}

// directBinder returns a binder that does not allocate, if t is a natural home
// for the column's values that are not NULL. For other pairs it returns nil,
// and leaves the conversion to pgx and sql.Scanner.
func directBinder(t reflect.Type, c column) binder {
	kind := t.Kind()
	switch {
	case isUUID(t) && c.isBinary(pgtype.UUIDOID):
		return bindUUID
	case t == reflect.TypeFor[pgtype.DriverBytes]() && c.isBinary(pgtype.ByteaOID):
		return bindBytes // its own method would keep the connection's buffer
	case scansItself(t):
		return nil
	case kind == reflect.String && c.isText():
		return bindString
	case kind == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() && c.isBinary(pgtype.ByteaOID):
		return bindBytes
	case kind == reflect.Float32 && c.is(pgtype.Float8OID, pgtype.NumericOID):
		return c.bindNarrowedFloat
	case kind == reflect.Bool && c.is(pgtype.BoolOID),
		kind >= reflect.Int && kind <= reflect.Uint64 && c.is(pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID),
		kind == reflect.Float32 && c.is(pgtype.Float4OID),
		kind == reflect.Float64 && c.is(pgtype.Float8OID),
		t == reflect.TypeFor[time.Time]() && c.is(pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID):
		return c.bindPgx
	default:
		return nil
	}
}

func (c column) is(oids ...uint32) bool { return slices.Contains(oids, c.oid) }

func (c column) isBinary(oid uint32) bool { return c.oid == oid && c.format == pgtype.BinaryFormatCode }

// isText reports whether the column's raw values are their text.
func (c column) isText() bool {
	return c.is(pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID) ||
		c.oid >= firstUserOID && c.format == pgtype.TextFormatCode
}

// isSQLNull reports whether t is sql.Null[T], sql.NullString or one of their kin.
func isSQLNull(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid"
}

// isUUID reports whether t is known to hold a UUID's bytes in order. Any other
// type with a Scan method might not.
func isUUID(t reflect.Type) bool {
	if t.Kind() != reflect.Array || !t.ConvertibleTo(reflect.TypeFor[[16]byte]()) {
		return false
	}
	path := t.PkgPath()
	return path == "github.com/google/uuid" || strings.HasPrefix(path, "github.com/gofrs/uuid") || !scansItself(t)
}

// pointerTo returns the address of dst, whose underlying type is T's.
func pointerTo[T any](dst reflect.Value) *T {
	p, _ := reflect.TypeAssert[*T](dst.Addr().Convert(reflect.TypeFor[*T]()))
	return p
}

// bindPgx decodes as rows.Scan does, with the types of the connection.
func (c column) bindPgx(r *result, dst reflect.Value) decode {
	target := dst.Addr().Interface()
	scan := r.types.PlanScan(c.oid, c.format, target)
	return func(src []byte) error { return scan.Scan(src, target) }
}

// bindNarrowedFloat refuses what pgx would turn into an infinity.
func (c column) bindNarrowedFloat(r *result, dst reflect.Value) decode {
	var wide float64
	p, decodeWide := pointerTo[float32](dst), c.bindPgx(r, reflect.ValueOf(&wide).Elem())
	return func(src []byte) error {
		if err := decodeWide(src); err != nil {
			return err
		}
		if *p = float32(wide); math.IsInf(float64(*p), 0) && !math.IsInf(wide, 0) {
			return fmt.Errorf("%g overflows a float32", wide)
		}
		return nil
	}
}

func bindString(r *result, dst reflect.Value) decode {
	p := pointerTo[string](dst)
	return func(src []byte) error {
		*p = r.blocks.copyString(src)
		return nil
	}
}

func bindBytes(r *result, dst reflect.Value) decode {
	p := pointerTo[[]byte](dst)
	return func(src []byte) error {
		if src != nil {
			*p = r.blocks.copyBytes(src)
		}
		return nil
	}
}

func bindUUID(_ *result, dst reflect.Value) decode {
	p := pointerTo[[16]byte](dst)
	return func(src []byte) error {
		if len(src) != len(p) {
			return fmt.Errorf("a UUID of %d bytes", len(src))
		}
		*p = [16]byte(src)
		return nil
	}
}

// orPgxForNull lets a type's own Scan method decide what NULL means.
func orPgxForNull(direct binder, c column) binder {
	return func(r *result, dst reflect.Value) decode {
		decodeValue, decodeNull := direct(r, dst), c.bindPgx(r, dst)
		return func(src []byte) error {
			if src == nil {
				return decodeNull(nil)
			}
			return decodeValue(src)
		}
	}
}

func bindPointer(inner binder) binder {
	return func(r *result, dst reflect.Value) decode {
		var targets slab
		value := reflect.New(dst.Type().Elem()).Elem()
		decodeValue := inner(r, value)
		return func(src []byte) error {
			if src == nil {
				return nil
			}
			err := decodeValue(src)
			dst.Set(targets.copy(value))
			return err
		}
	}
}

func bindSQLNull(inner binder) binder {
	return func(r *result, dst reflect.Value) decode {
		decodeValue, valid := inner(r, dst.Field(0)), pointerTo[bool](dst.Field(1))
		return func(src []byte) error {
			if src == nil {
				return nil
			}
			*valid = true
			return decodeValue(src)
		}
	}
}
