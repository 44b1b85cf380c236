package load

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"

	"github.com/decant-db/decant/internal/pg/pgencode"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

// A Field joins a cell of each row to a column.
type Field struct {
	// Source is the index of the cell.
	Source int
	Column *Column
	// Key makes the column part of an upsert's key.
	Key bool

	// Reader reads the cells as the column's kind. NewPlan sets it.
	Reader  *interpret.Column
	encoder pgencode.Encoder
	errNull error
}

// A Fault is a cell that cannot go into its column.
type Fault struct {
	Field *Field
	Err   error
}

// A Plan turns rows into a table's. It is for one goroutine at a time.
type Plan struct {
	Table  *Table
	Fields []Field

	text   bool // a field cannot be sent in binary
	upsert bool
	staged bool
	faults []Fault
}

var (
	errNull    = errors.New("the column does not allow NULL")
	errNullKey = errors.New("the key of an upsert cannot be NULL")
)

// NewPlan returns the plan for the fields, whose cells are read with opts.
func NewPlan(t *Table, fields []Field, opts interpret.Options) *Plan {
	p := &Plan{Table: t, Fields: fields}
	for i := range fields {
		f := &fields[i]
		f.encoder = pgencode.For(f.Column.Type)
		f.Reader = interpret.NewColumn(f.encoder.Kind, opts)
		if f.Key {
			f.errNull = errNullKey
		} else if f.Column.NotNull {
			f.errNull = errNull
		}
		// Without the zone's rules, the server must place times that have no offset.
		p.text = p.text || !f.encoder.Binary || f.encoder.Kind == table.KindTimestampTZ && opts.Zone == nil
		p.upsert = p.upsert || f.Key
	}
	p.staged = p.upsert || t.refusesCopy
	return p
}

// NeedsServer reports whether some values can be judged by the server alone.
func (p *Plan) NeedsServer() bool {
	return slices.ContainsFunc(p.Fields, func(f Field) bool { return !f.encoder.Binary })
}

// AppendRow appends a row for COPY. Its number is what errors call it by. If
// cells are at fault, it appends nothing, and lends them until the next call.
func (p *Plan) AppendRow(dst []byte, row table.Row, number int64) ([]byte, []Fault) {
	start := len(dst)
	dst = p.beginRow(dst, number)
	p.faults = p.faults[:0]
	for i := range p.Fields {
		f := &p.Fields[i]
		v, err := f.Reader.Read(row[f.Source])
		switch {
		case err != nil:
		case f.errNull != nil && f.encoder.IsNull(v):
			err = f.errNull
		case p.text:
			dst, err = f.encoder.AppendText(dst, v)
			dst = append(dst, '\t')
		default:
			dst, err = f.encoder.AppendBinary(dst, v)
		}
		if err != nil {
			p.faults = append(p.faults, Fault{f, err})
		}
	}
	if len(p.faults) > 0 {
		return dst[:start], p.faults
	}
	if p.text {
		dst[len(dst)-1] = '\n'
	}
	return dst, nil
}

// beginRow appends what precedes the fields. A staged row leads with its number.
func (p *Plan) beginRow(dst []byte, number int64) []byte {
	switch {
	case p.text && p.staged:
		return append(strconv.AppendInt(dst, number, 10), '\t')
	case p.text:
		return dst
	case p.staged:
		dst = binary.BigEndian.AppendUint16(dst, uint16(len(p.Fields)+1))
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, 8), uint64(number))
	default:
		return binary.BigEndian.AppendUint16(dst, uint16(len(p.Fields)))
	}
}

// Settle tells the fields that they have seen every value; see interpret.Settle.
func (p *Plan) Settle(commasLikely bool) {
	readers := make([]*interpret.Column, len(p.Fields))
	for i := range p.Fields {
		readers[i] = p.Fields[i].Reader
	}
	interpret.Settle(readers, commasLikely)
}

func (p *Plan) columnNames() []string {
	names := make([]string, len(p.Fields))
	for i := range p.Fields {
		names[i] = p.Fields[i].Column.Name
	}
	return names
}
