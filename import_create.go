package decant

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/pg/pgencode"
	"github.com/decant-db/decant/internal/value/infer"
)

// maxColumns is the most that a table can have.
const maxColumns = 1600

// create makes the table, or in a dry run a description of it.
func (im *importer) create(ctx context.Context, l *layout) error {
	types, err := im.givenTypes(l)
	if err != nil {
		return err
	}
	names := infer.Names(l.names)
	if err := im.inferTypes(ctx, l, names, types); err != nil {
		return err
	}
	im.table = &load.Table{Name: im.name}
	for i, name := range names {
		if !l.skipped[i] {
			im.table.Columns = append(im.table.Columns, load.Column{Name: name, TypeName: types[i]})
		}
	}
	if n := len(im.table.Columns); n == 0 {
		return errNoColumns
	} else if n > maxColumns {
		return load.Refuse("the file has %d columns, and a table can have %d; choose some with --range or --map", n, maxColumns)
	}
	im.summary.Definition = im.definition(im.name)
	if im.opts.DryRun {
		return im.describe()
	}
	return im.createAs(im.name)
}

func (im *importer) createAs(name pgx.Identifier) (err error) {
	if err := im.session.Exec(im.definition(name)); err != nil {
		return err
	}
	im.table, err = load.Open(im.session, name, load.NoLock)
	return err
}

// describe gives the columns their types without making the table. For a type
// that only the server knows, a temporary table stands in.
func (im *importer) describe() error {
	for i := range im.table.Columns {
		column := &im.table.Columns[i]
		var known bool
		switch column.Type, known = pgencode.TypeNamed(column.TypeName); {
		case known:
		case im.session != nil:
			return im.createAs(pgx.Identifier{"pg_temp", "decant_dry_run"})
		default:
			column.Type, _ = pgencode.TypeNamed("text")
			im.warn("column %q: with no database, a dry run does not check values of type %s", column.Name, column.TypeName)
		}
	}
	if im.session == nil && len(im.opts.Upsert) > 0 {
		im.warn("with no database, a dry run does not look for repeated keys")
	}
	return nil
}

// givenTypes returns the type that the options give each column, or "".
func (im *importer) givenTypes(l *layout) ([]string, error) {
	types := make([]string, len(l.names))
	if im.opts.AllText {
		types = slices.Repeat([]string{"text"}, len(l.names))
	}
	for _, name := range slices.Sorted(maps.Keys(im.opts.Types)) {
		i := find(l.names, name)
		if i < 0 {
			i = find(l.headings, name)
		}
		if i < 0 {
			return nil, optionError("--type names %q, but the columns are %s", name, strings.Join(infer.Names(l.names), ", "))
		}
		types[i] = strings.TrimSpace(im.opts.Types[name])
		if err := load.CheckType(im.session, types[i]); err != nil {
			return nil, err
		}
	}
	return types, nil
}

// inferTypes reads the whole file to fill in the types that are not given.
func (im *importer) inferTypes(ctx context.Context, l *layout, names, types []string) error {
	columns := make([]*infer.Column, len(types))
	for i := range columns {
		if types[i] == "" && !l.skipped[i] {
			columns[i] = infer.NewColumn(im.values)
		}
	}
	if !slices.ContainsFunc(columns, func(c *infer.Column) bool { return c != nil }) {
		return nil
	}

	unreadable := make([]bool, len(columns))
	for n := int64(0); ; n++ {
		row, err := im.next(ctx, n)
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		// A row or a cell that will be refused says nothing of a type.
		faults, whole := im.input.Faults(), true
		for _, fault := range faults {
			if whole = whole && fault.Column >= 0; whole {
				unreadable[fault.Column] = true
			}
		}
		for i, column := range columns {
			if column != nil && whole && !unreadable[i] {
				column.Add(row[i])
			}
		}
		if len(faults) > 0 {
			clear(unreadable)
		}
	}

	for i, column := range columns {
		if column == nil {
			continue
		}
		var reason error
		if types[i], reason = column.Type(); reason != nil {
			im.warn("column %q is text because of %v", names[i], reason)
		}
	}
	return im.input.Rewind()
}

// definition returns the CREATE TABLE statement. An upsert's key is the primary key.
func (im *importer) definition(name pgx.Identifier) string {
	var lines, key []string
	for _, column := range im.table.Columns {
		lines = append(lines, pgx.Identifier{column.Name}.Sanitize()+" "+column.TypeName)
	}
	for _, given := range im.opts.Upsert {
		if column := im.table.Find(given); column != nil {
			key = append(key, pgx.Identifier{column.Name}.Sanitize())
		}
	}
	if len(key) > 0 {
		lines = append(lines, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	return "CREATE TABLE " + name.Sanitize() + " (\n    " + strings.Join(lines, ",\n    ") + "\n);"
}
