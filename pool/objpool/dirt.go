package objpool

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// An inspector finds, in checked mode, the fields that Reset has left dirty. A
// field is clean if it is empty, or as it was in the first object that New made.
type inspector[T any] struct {
	fields    []field
	construct func() *T
	elements  bool // see Config.CheckElements

	once  sync.Once
	fresh []uint64 // the mark of each field in a new object
}

// A field is a part of T that is not itself a struct.
type field struct {
	label string
	index []int
}

// of returns the field within an object.
func (f field) of(object reflect.Value) reflect.Value {
	for _, step := range f.index {
		object = object.Field(step)
	}
	return object
}

// fieldsOf lists the fields of typ, at any depth, that are not kept on purpose.
// It also returns the names in kept that match no field.
func fieldsOf(typ reflect.Type, kept []string) (fields []field, unknown []string) {
	if typ.Kind() != reflect.Struct {
		return []field{{label: "the " + typ.String()}}, kept
	}
	unknown = slices.Clone(kept)
	var walk func(typ reflect.Type, prefix string, index []int)
	walk = func(typ reflect.Type, prefix string, index []int) {
		for f := range typ.Fields() {
			name, index := prefix+f.Name, slices.Concat(index, f.Index)
			switch {
			case slices.Contains(kept, name):
				unknown = slices.DeleteFunc(unknown, func(s string) bool { return s == name })
			case isKept(f):
			case f.Type.Kind() == reflect.Struct:
				walk(f.Type, name+".", index)
			default:
				fields = append(fields, field{label: "field " + name, index: index})
			}
		}
	}
	walk(typ, "", nil)
	return fields, unknown
}

func isKept(f reflect.StructField) bool { return f.Name == "_" || f.Tag.Get("pool") == "keep" }

// newObject calls New, and learns from its first result what is clean.
func (in *inspector[T]) newObject() *T {
	x := in.construct()
	in.once.Do(func() { in.fresh = in.marks(x) })
	return x
}

// dirt names the dirty fields of x, or returns "".
func (in *inspector[T]) dirt(x *T) string {
	in.once.Do(func() { in.fresh = in.marks(in.construct()) }) // Put came before any Get
	var dirty []string
	for i, m := range in.marks(x) {
		switch f := in.fields[i]; {
		case m != 0 && m != in.fresh[i]:
			dirty = append(dirty, f.label)
		case in.elements && hasStaleElement(f.of(reflect.ValueOf(x).Elem()), 0):
			dirty = append(dirty, "an element beyond the length of "+f.label)
		}
	}
	return strings.Join(dirty, " and ")
}

func (in *inspector[T]) marks(x *T) []uint64 {
	marks := make([]uint64, len(in.fields))
	for i, f := range in.fields {
		marks[i] = mark(f.of(reflect.ValueOf(x).Elem()))
	}
	return marks
}

// maxSliceDepth is how many slices within slices are searched. It also ends the
// search of a slice that contains itself.
const maxSliceDepth = 8

// hasStaleElement reports whether a slice within v has an element that is not
// empty between its length and its capacity.
func hasStaleElement(v reflect.Value, depth int) bool {
	switch v.Kind() {
	case reflect.Struct:
		for f, value := range v.Fields() {
			if !isKept(f) && hasStaleElement(value, depth) {
				return true
			}
		}
	case reflect.Array, reflect.Slice:
		length := v.Len()
		if v.Kind() == reflect.Slice {
			if depth == maxSliceDepth || v.Type().Elem().Kind() == reflect.Uint8 {
				return false // bytes are always written whole
			}
			v, depth = v.Slice(0, v.Cap()), depth+1
		}
		for i := range v.Len() {
			if i >= length && mark(v.Index(i)) != 0 || hasStaleElement(v.Index(i), depth) {
				return true
			}
		}
	}
	return false
}

var markSeed = maphash.MakeSeed()

// mark sums up the contents of the addressable value v in a number that is 0
// if v is empty. It ignores what differs between two clean objects: addresses
// and capacities.
func mark(v reflect.Value) uint64 {
	if v.IsZero() {
		return 0
	}
	const prime = 1099511628211
	var sum uint64
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Chan:
		return uint64(v.Len())
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(v.Float()) // so that NaN equals itself
	case reflect.Func, reflect.UnsafePointer:
		return 1
	case reflect.Pointer, reflect.Interface:
		// What is pointed to may be shared with others, so it is not entered.
		// Its own Len method is trusted to say whether it holds anything.
		v = exported(v)
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if sized, ok := reflect.TypeAssert[interface{ Len() int }](v); ok && !v.IsZero() {
			return 1 + uint64(sized.Len())
		}
		return 1
	case reflect.Array:
		for i := range v.Len() {
			sum = sum*prime + mark(v.Index(i))
		}
		return sum
	case reflect.Struct:
		for f, value := range v.Fields() {
			if !isKept(f) {
				sum = sum*prime + mark(value)
			}
		}
		return sum
	default:
		return maphash.Comparable(markSeed, exported(v).Interface()) | 1
	}
}

// exported returns v without the ban that reflect puts on unexported fields.
func exported(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}
