package decant

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/value/infer"
)

// A layout is the file's columns after ImportOptions.Map.
type layout struct {
	headings []string // as in the file
	names    []string // what each is matched by
	skipped  []bool
}

// plan matches the file's columns to the table's, and creates that if need be.
func (im *importer) plan(ctx context.Context) (*load.Plan, error) {
	l, err := im.layOut()
	if err != nil {
		return nil, err
	}
	if im.table == nil {
		if err := im.create(ctx, l); err != nil {
			return nil, err
		}
	} else if len(im.opts.Types) > 0 || im.opts.AllText {
		im.warn("table %s exists, so its own types are used", im.table)
	}

	fields, err := im.match(l)
	if err != nil {
		return nil, err
	}
	if err := im.table.SetKey(fields, im.opts.Upsert); err != nil {
		return nil, optionError("%v", err)
	}
	plan := load.NewPlan(im.table, fields, im.values)
	if missing := plan.Missing(); missing != nil && len(im.opts.Upsert) == 0 {
		return nil, load.Refuse("the file has nothing for column %q, which has no default and does not allow NULL; if it has another heading, use --map HEADING=%s",
			missing.Name, missing.Name)
	}
	// A line of commas is a blank row from a spreadsheet, and a row of NULLs
	// from an export, or of empty texts if that has a marker for NULL.
	refusesEmpty := func(f load.Field) bool {
		return (f.Key || f.Column.NotNull) && (!im.input.EmptyIsText() || f.Column.Type.Category != 'S')
	}
	if !slices.ContainsFunc(fields, refusesEmpty) {
		im.input.ExpectNullRows()
	}
	return plan, nil
}

func (im *importer) layOut() (*layout, error) {
	headings := im.input.Header()
	l := &layout{headings: headings, names: slices.Clone(headings), skipped: make([]bool, len(headings))}
	if im.opts.NoHeader && im.table != nil {
		l.nameByPosition(im.table)
	}
	if last := len(headings) - 1; last >= 0 && headings[last] == reasonColumn {
		_, mapped := im.opts.Map[reasonColumn]
		im.hasReasons = !mapped && (im.table == nil || im.table.Find(reasonColumn) == nil)
		if l.skipped[last] = im.hasReasons; im.hasReasons {
			im.input.KeepEmptyNull()
		}
	}
	for _, heading := range slices.Sorted(maps.Keys(im.opts.Map)) {
		i := find(headings, heading)
		if i < 0 {
			return nil, optionError("--map names %q, but the file's headings are %q", heading, headings)
		}
		l.names[i] = im.opts.Map[heading]
		l.skipped[i] = l.names[i] == ""
	}
	return l, nil
}

// nameByPosition gives the file's columns the table's names, if it has as many.
func (l *layout) nameByPosition(t *load.Table) {
	columns := t.Columns
	if len(columns) != len(l.names) {
		columns = slices.DeleteFunc(slices.Clone(columns), func(c load.Column) bool { return c.Generated })
	}
	if len(columns) == len(l.names) {
		for i, c := range columns {
			l.names[i] = c.Name
		}
	}
}

// find returns the index of the heading that a user means by name, or -1.
func find(headings []string, name string) int {
	if i := slices.Index(headings, name); i >= 0 || infer.Words(name) == "" {
		return i
	}
	return slices.Index(infer.Names(headings), infer.Names([]string{name})[0])
}

func (im *importer) match(l *layout) ([]load.Field, error) {
	var fields []load.Field
	im.summary.Columns = make([]ImportColumn, len(l.headings))
	made := infer.Names(l.names)
	for i, column := range im.table.Match(l.names) {
		im.summary.Columns[i].Heading = l.headings[i]
		// A repeat, such as "Change %" after "Change", is told by its place alone.
		words := infer.Words(l.names[i])
		repeat := column != nil && column.Name == made[i] && words != "" && made[i] != infer.Names([]string{words})[0]
		switch {
		case l.skipped[i]:
		case column == nil, repeat && l.names[i] != l.headings[i]:
			return nil, im.unmatched(l, i)
		case column.Generated:
			im.warn("column %q is generated, so the file's values for it are skipped", column.Name)
		default:
			if repeat && im.summary.Definition == "" {
				im.warn("heading %q has the same words as another, so goes to column %q by their order; --map overrides that", l.headings[i], column.Name)
			}
			fields = append(fields, load.Field{Source: i, Column: column})
			im.summary.Columns[i].Name, im.summary.Columns[i].Type = column.Name, column.TypeName
		}
	}
	if len(fields) > 0 {
		return fields, nil
	}

	// JSON with no rows has no headings either, and fits any table.
	if _, err := im.input.Next(); len(l.headings) == 0 && err == io.EOF {
		for i := range im.table.Columns {
			if column := &im.table.Columns[i]; !column.Generated {
				fields = append(fields, load.Field{Column: column})
			}
		}
	}
	if len(fields) == 0 {
		return nil, errNoColumns
	}
	return fields, im.input.Rewind()
}

var errNoColumns = load.Refuse("there are no columns to import")

func (im *importer) unmatched(l *layout, i int) error {
	key := infer.Names(l.headings)[i]
	problem := fmt.Sprintf("heading %q matches no column of %s", l.names[i], im.table)
	if im.opts.NoHeader && l.names[i] == "" {
		problem = fmt.Sprintf("the file has %d columns, so they cannot be matched by position to those of %s", len(l.names), im.table)
	} else if column := im.table.Find(l.names[i]); column != nil && l.names[i] != "" {
		problem = fmt.Sprintf("heading %q is the second for column %q of %s", l.names[i], column.Name, im.table)
	}
	return load.Refuse("%s, whose columns are %s; use --map %s=COLUMN to place it, or --map %s= to skip it",
		problem, im.table.ColumnList(), key, key)
}
