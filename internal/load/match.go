package load

import (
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

// recognizer returns a function that reports whether a heading could name one
// of the table's columns.
func (t *Table) recognizer() func(heading string) bool {
	known := map[string]bool{}
	for _, c := range t.Columns {
		known[c.Name], known[letters(c.Name)] = true, true
	}
	delete(known, "")
	return func(heading string) bool { return known[heading] || known[letters(heading)] }
}

func letters(name string) string { return strings.ReplaceAll(infer.Words(name), "_", "") }

// findHeading returns the index of the heading that a user means by name, or -1.
func findHeading(headings []string, name string) int {
	if i := slices.Index(headings, name); i >= 0 || infer.Words(name) == "" {
		return i
	}
	return slices.Index(infer.Names(headings), infer.Names([]string{name})[0])
}

// columnNames lists columns for a message.
func columnNames(columns []*Column) string {
	return join(columns, ", ", func(c *Column) string { return c.Name })
}
