// Package pgbind decodes the rows of a pgx result into a Go value.
//
// pgx's own decoders do the work wherever they do not allocate. This package
// takes over where they allocate for each cell: it carves strings, byte slices
// and pointers' targets from shared blocks, and fills sql.Null types and UUIDs
// without a trip through sql.Scanner.
package pgbind

import (
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// maxShapes bounds the plans that are kept for one type, in case a program
// makes up column names as it goes. The oldest is forgotten first.
const maxShapes = 64

// A plan says where each column of one result shape goes in one type, and how.
// It depends on no connection.
type plan struct {
	steps    steps
	lastRows atomic.Int64 // see List
}

type steps []step

type step struct {
	column
	path     []int  // as for reflect.Value.FieldByIndex; empty for the whole value
	field    string // for errors: Author.Name (string)
	nullable bool
	bind     binder
}

// A column is the part of a field description on which a plan depends.
type column struct {
	name   string
	oid    uint32
	format int16
}

func columnOf(f *pgconn.FieldDescription) column { return column{f.Name, f.DataTypeOID, f.Format} }

var plans struct {
	sync.RWMutex
	byType map[reflect.Type][]*plan
}

// planFor returns the plan for a type and a result shape, making it if needed.
func planFor(t reflect.Type, fields []pgconn.FieldDescription) (*plan, error) {
	plans.RLock()
	known := plans.byType[t]
	plans.RUnlock()
	for _, p := range known {
		if slices.EqualFunc(p.steps, fields, func(s step, f pgconn.FieldDescription) bool { return s.column == columnOf(&f) }) {
			return p, nil
		}
	}

	p, err := newPlan(t, fields)
	if err != nil {
		return nil, err
	}
	plans.Lock()
	defer plans.Unlock()
	if plans.byType == nil {
		plans.byType = make(map[reflect.Type][]*plan)
	}
	known = plans.byType[t]
	plans.byType[t] = append(known[max(len(known)+1-maxShapes, 0):], p)
	return p, nil
}

func newPlan(t reflect.Type, fields []pgconn.FieldDescription) (*plan, error) {
	p := make(steps, len(fields))
	for i := range fields {
		p[i].column = columnOf(&fields[i])
	}
	switch {
	case len(p) == 1 && isScalar(t):
		p[0].assign(t, nil, t.String())
	case t.Kind() == reflect.Struct:
		p.match(t, nil, t.Name())
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && !isScalar(t):
		return nil, fmt.Errorf("%s is a pointer: give the struct type itself, %s", t, t.Elem())
	default:
		return nil, fmt.Errorf("%s is not a struct, so it takes one column, but the result has %d", t, len(p))
	}

	for i, s := range p {
		switch {
		case s.bind != nil:
		case slices.ContainsFunc(p[:i], func(earlier step) bool { return sameName(earlier.name, s.name) }):
			return nil, fmt.Errorf("column %q appears twice, and %s has a field for only the first: rename one with AS", s.name, t)
		default:
			return nil, fmt.Errorf("column %q has no field in %s: add an exported field of that name, or one tagged db:%[1]q",
				s.name, t)
		}
	}
	return &plan{steps: p}, nil
}

// isScalar reports whether t holds one column, and not one in each field.
func isScalar(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		return isScalar(t.Elem())
	}
	hasExported := func(f reflect.StructField) bool { return f.IsExported() }
	return t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]() ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()) ||
		!slices.ContainsFunc(reflect.VisibleFields(t), hasExported)
}

// match gives the fields of a struct to the columns that they name, by the
// rules of pgx.RowToStructByNameLax. Of two fields for a column, the later wins.
func (p steps) match(t reflect.Type, path []int, name string) {
	for field := range t.Fields() {
		tag, tagged := field.Tag.Lookup("db")
		tag, _, _ = strings.Cut(tag, ",")
		path, name := slices.Concat(path, field.Index), strings.TrimPrefix(name+"."+field.Name, ".")

		at := -1
		switch {
		case tag == "-":
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			p.match(field.Type, path, name)
		case !field.IsExported():
		case tagged:
			if at = slices.IndexFunc(p, func(s step) bool { return s.name == tag }); at < 0 {
				at = slices.IndexFunc(p, func(s step) bool { return strings.EqualFold(s.name, tag) })
			}
		default:
			at = slices.IndexFunc(p, func(s step) bool { return sameName(s.name, field.Name) })
		}
		if at >= 0 {
			p[at].assign(field.Type, path, fmt.Sprintf("field %s (%s)", name, field.Type))
		}
	}
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

func (s *step) assign(t reflect.Type, path []int, field string) {
	s.path, s.field, s.bind = path, field, binderFor(t, s.column)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		s.nullable = true
	default:
		s.nullable = scansItself(t)
	}
}

// scansItself reports whether t has a method by which pgx might let it decode
// a value, NULL included: Scan, ScanText and the like.
func scansItself(t reflect.Type) bool {
	for method := range reflect.PointerTo(t).Methods() {
		if strings.HasPrefix(method.Name, "Scan") || method.Name == "SkipUnderlyingTypePlan" {
			return true
		}
	}
	return false
}
