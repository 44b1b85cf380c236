package pgbind

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

var errNull = errors.New("it cannot hold NULL: make it a pointer or an sql.Null, or use COALESCE")

// A Decoder decodes the rows of one result into one T. Whatever a decoded T
// points to is ordinary memory that is never reused, so a copy of it may be kept.
type Decoder[T any] struct {
	Value T // the last row

	plan    *plan
	decodes []decode
	result  result
}

// A result is what the columns of one result share.
type result struct {
	types  *pgtype.Map
	blocks blocks
}

// NewDecoder returns a Decoder for a result with the given fields. It fails if
// a column has no place in T.
func NewDecoder[T any](types *pgtype.Map, fields []pgconn.FieldDescription) (*Decoder[T], error) {
	p, err := planFor(reflect.TypeFor[T](), fields)
	if err != nil {
		return nil, err
	}
	d := &Decoder[T]{plan: p, decodes: make([]decode, len(p.steps)), result: result{types: types}}
	for i, s := range p.steps {
		dst := reflect.ValueOf(&d.Value).Elem()
		if len(s.path) > 0 {
			dst = dst.FieldByIndex(s.path)
		}
		d.decodes[i] = s.bind(&d.result, dst)
	}
	return d, nil
}

// Decode zeroes Value, and fills it from a row's raw values.
func (d *Decoder[T]) Decode(values [][]byte) error {
	if len(values) != len(d.decodes) {
		return fmt.Errorf("%d values for %d columns", len(values), len(d.decodes))
	}
	var zero T
	d.Value = zero
	for i, src := range values {
		err := errNull
		if src != nil || d.plan.steps[i].nullable {
			err = d.decodes[i](src)
		}
		if err != nil {
			return fmt.Errorf("column %q into %s: %w", d.plan.steps[i].name, d.plan.steps[i].field, err)
		}
	}
	return nil
}
