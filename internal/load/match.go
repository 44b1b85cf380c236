package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/decant-db/decant/internal/value/infer"
)

// Match returns the column for each heading, or nil. In order of preference,
// that is the column with the very name, the one that would have been made for
// the heading, and the only one with the same letters and digits. No column is
// given twice.
func (t *Table) Match(headings []string) []*Column {
	byName, byLetters := map[string]*Column{}, map[string][]*Column{}
	for i := range t.Columns {
		c := &t.Columns[i]
		byName[c.Name] = c
		byLetters[letters(c.Name)] = append(byLetters[letters(c.Name)], c)
	}
	made := infer.Names(headings)
	columns, taken := make([]*Column, len(headings)), map[*Column]bool{nil: true}
	for _, find := range []func(i int) *Column{
		func(i int) *Column { return byName[headings[i]] },
		func(i int) *Column { return byName[strings.TrimSpace(headings[i])] },
		func(i int) *Column { return byName[made[i]] },
		func(i int) *Column {
			if key := letters(headings[i]); key != "" && len(byLetters[key]) == 1 {
				return byLetters[key][0]
			}
			return nil
		},
	} {
		for i := range headings {
			if c := find(i); columns[i] == nil && !taken[c] {
				columns[i], taken[c] = c, true
			}
		}
	}
	return columns
}

// Find returns the column that a name stands for, as [Table.Match] would, or nil.
func (t *Table) Find(name string) *Column { return t.Match([]string{name})[0] }

// SetKey marks the fields of the named columns as an upsert's key.
func (t *Table) SetKey(fields []Field, names []string) error {
	for _, name := range names {
		column := t.Find(name)
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Column == column })
		if i < 0 {
			return fmt.Errorf("the upsert's key %q is not a column that both the rows and the table have", name)
		}
		fields[i].Key = true
	}
	return nil
}

// Recognizer returns a function that reports whether a heading could name one
// of the table's columns.
func (t *Table) Recognizer() func(heading string) bool {
	known := map[string]bool{}
	for _, c := range t.Columns {
		known[c.Name], known[letters(c.Name)] = true, true
	}
	delete(known, "")
	return func(heading string) bool { return known[heading] || known[letters(heading)] }
}

func letters(name string) string { return strings.ReplaceAll(infer.Words(name), "_", "") }

// ColumnList returns the names of the columns that can be written, for a message.
func (t *Table) ColumnList() string {
	var names []string
	for _, c := range t.Columns {
		if !c.Generated {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ", ")
}

// Missing returns a column that every new row needs and no field gives, or nil.
func (p *Plan) Missing() *Column {
	for i := range p.Table.Columns {
		c := &p.Table.Columns[i]
		if c.Required && !slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Column == c }) {
			return c
		}
	}
	return nil
}
