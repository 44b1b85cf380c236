package pgrows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

// CopyOptions adjust a [CopyInto].
type CopyOptions struct {
	// Replace deletes the table's rows first. It is refused if a foreign key
	// would carry the deletion to another table.
	Replace bool
	// Upsert names the columns of a key. Rows whose key is in the table update
	// it, and the others are inserted.
	Upsert []string
}

// A CopySummary counts the rows that [CopyInto] changed.
type CopySummary struct {
	Inserted, Updated, Deleted int64
	// Warnings are for people: of a sequence left behind the keys, for one.
	Warnings []string
}

// CopyInto sends the rows of src, which has one set, into a table by COPY. The
// table's name is spelled as in SQL, and the options may be nil. Columns are
// matched by name: those that src lacks take their defaults, and generated ones
// are skipped. A value is converted to its column's type, or is an error that
// names the row. Text has a decimal point and the whole year first, and a time
// with no offset is in the connection's zone.
//
// All the rows go in or none: CopyInto runs in a transaction, or in a savepoint
// if db is in one already. It holds a connection while it reads src, so a
// source that queries needs another. It reads src on another goroutine.
func CopyInto(ctx context.Context, db DB, tableName string, src table.Source, opts *CopyOptions) (CopySummary, error) {
	opts = cmp.Or(opts, &CopyOptions{})
	name, err := sqltext.ParseName(tableName)
	if err != nil {
		return CopySummary{}, err
	}
	lock := load.ToAppend
	if opts.Replace && len(opts.Upsert) > 0 {
		return CopySummary{}, errors.New("set Replace or Upsert, not both")
	} else if opts.Replace || len(opts.Upsert) > 0 {
		lock = load.ToRewrite
	}

	// The source comes first, so that one on the same connection is found out.
	reading, interrupt := context.WithCancel(ctx)
	defer interrupt()
	reader, err := src.Open(reading)
	if err != nil {
		return CopySummary{}, err
	}
	defer reader.Close()
	set, err := reader.NextSet()
	if err == io.EOF || err == nil && set.More {
		err = errors.New("a table takes the rows of one set, and the source has none or several")
	}
	if err != nil {
		return CopySummary{}, err
	}

	session, err := pgsession.Begin(ctx, db, pgsession.ReadWrite)
	if err != nil {
		return CopySummary{}, err
	}
	defer session.Close()
	target, err := load.Open(session, name, lock)
	if err != nil {
		return CopySummary{}, err
	}
	plan, err := planCopy(session, target, set, opts)
	if err != nil {
		return CopySummary{}, err
	}
	result, err := plan.Load(session, &sourceRows{reader: reader, plan: plan, width: len(set.Columns), interrupt: interrupt}, opts.Replace)
	if err == nil {
		err = reader.Close()
	}
	if err == nil {
		err = load.Commit(session)
	}
	if err != nil {
		return CopySummary{}, err
	}
	return CopySummary(result), nil
}

func planCopy(session *pgsession.Session, target *load.Table, set table.Set, opts *CopyOptions) (*load.Plan, error) {
	names := make([]string, len(set.Columns))
	for i := range set.Columns {
		names[i] = set.Columns[i].Name
	}
	var fields []load.Field
	for i, column := range target.Match(names) {
		if column == nil {
			return nil, fmt.Errorf("column %q has no match of its own in %s, whose columns are %s", names[i], target, target.ColumnList())
		}
		if !column.Generated {
			fields = append(fields, load.Field{Source: i, Column: column})
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("there are no columns to copy")
	}
	if err := target.SetKey(fields, opts.Upsert); err != nil {
		return nil, err
	}
	if opts.Replace {
		if err := target.CheckReplace(session); err != nil {
			return nil, err
		}
	}
	zone, err := session.Location()
	return load.NewPlan(target, fields, interpret.Options{Decimal: '.', Order: interpret.YMD, FullYears: true, Zone: zone}), err
}

// sourceRows are a Reader's rows as pgload takes them.
type sourceRows struct {
	reader    table.Reader
	plan      *load.Plan
	width     int
	interrupt func()
	count     int64
}

func (r *sourceRows) Append(dst []byte) ([]byte, error) {
	row, err := r.reader.Next()
	if err != nil {
		return dst, err
	}
	if r.count++; len(row) != r.width {
		return dst, fmt.Errorf("%s has %d values for %d columns", r.Position(r.count), len(row), r.width)
	}
	dst, faults := r.plan.AppendRow(dst, row, r.count)
	if len(faults) > 0 {
		f := faults[0].Field
		return dst, fmt.Errorf("%s, column %q: expected %s, found %.80q: %w", r.Position(r.count), f.Column.Name, f.Column.TypeName, row[f.Source], faults[0].Err)
	}
	return dst, nil
}

func (r *sourceRows) Interrupt()                      { r.interrupt() }
func (r *sourceRows) Number(nth int64) (int64, error) { return nth, nil }
func (r *sourceRows) Position(number int64) string    { return fmt.Sprintf("row %d", number) }
