package load

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A candidate is a row of the base table as a staged row would leave it. A
// constraint's own SQL can be run on candidates, under the base's name, and so
// tells which rows it would refuse with none of them written.
type candidates struct {
	*stage
	alias string
	// byTrigger says, for each of the table's columns, that a trigger may set it.
	byTrigger []bool
}

const triggersQuery = `
SELECT lanname IN ('plpgsql', 'c', 'internal'), prosrc, encode(tgargs, 'escape')
FROM pg_class c JOIN pg_trigger ON tgrelid IN ` + familyOf + `
JOIN pg_proc ON pg_proc.oid = tgfoid JOIN pg_language ON pg_language.oid = prolang
WHERE c.oid = $1::oid AND tgtype & 3 = 3 AND tgenabled <> 'D'`

// assignsWholeRow matches PL/pgSQL that replaces NEW, or hides what it does with it.
var assignsWholeRow = regexp.MustCompile(`(?i)\bnew\s*:?=|\binto\s+(strict\s+)?new\s*[^.\s]|\breturn\s+\w+\s*\(`)

func (st *stage) newCandidates() (*candidates, error) {
	t := st.table
	cs := &candidates{stage: st, alias: quote(t.base.relname), byTrigger: make([]bool, len(t.Columns))}
	triggers, err := collect[struct {
		Readable          bool
		Source, Arguments string
	}](st.conn, triggersQuery, t.base.oid)
	for _, trigger := range triggers {
		all := !trigger.Readable || assignsWholeRow.MatchString(trigger.Source)
		arguments := strings.Split(trigger.Arguments, `\000`)
		for _, c := range t.columnsWhere(func(c *Column) bool { return c.base != nil }) {
			field := `new\s*\.\s*"?` + regexp.QuoteMeta(c.base.Name) + `"?`
			assigns := regexp.MustCompile(`(?i)\b` + field + `\s*:=|(;|\b(begin|then|else|loop))\s*` + field + `\s*=|\binto\s+(strict\s+)?([\w."]+\s*,\s*)*` + field)
			if all || slices.Contains(arguments, c.base.Name) || assigns.MatchString(trigger.Source) {
				cs.byTrigger[c.index] = true
			}
		}
	}
	return cs, err
}

// columnsNumbered returns the table's columns for some of the base's. It reports
// false if a view hides one, or if a trigger may set one.
func (cs *candidates) columnsNumbered(numbers []int16) (columns []*Column, ok bool) {
	ok = true
	for _, number := range numbers {
		c := cs.table.columnNumbered(number)
		if c == nil || cs.byTrigger[c.index] || c.Generated && c.expression == "" {
			ok = false
		}
		if c != nil && !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns, ok
}

// inputsOf returns the columns with each generated one replaced by all that it may be made of.
func (cs *candidates) inputsOf(columns []*Column) []*Column {
	return cs.table.columnsWhere(func(c *Column) bool {
		return c.base != nil && !c.Generated && slices.ContainsFunc(columns, func(used *Column) bool {
			return used == c || used.Generated && strings.Contains(used.expression, c.base.Name)
		})
	})
}

// rewrites returns the condition that a staged row changes some columns of the row that it matches.
func (cs *candidates) rewrites(columns []*Column) string {
	inputs := cs.inputsOf(columns)
	return cs.ofShapes(func(s shape) bool {
		return slices.ContainsFunc(inputs, func(c *Column) bool { return cs.assigns(s, c) })
	})
}

// from returns, for a FROM clause, the candidates that are new or that change
// any of the columns. They have those columns, their row's ID, and decant_old,
// which is true if they update a row. A new row that draws one of the columns
// from a sequence is left out.
func (cs *candidates) from(columns []*Column) string {
	inputs := cs.inputsOf(columns)
	isNew := cs.ofShapes(func(s shape) bool {
		return s.mayInsert() && !slices.ContainsFunc(inputs, func(c *Column) bool { return s.state(c) != given && c.hasVolatileDefault() })
	})
	outputs := []string{stagedRow, "false AS decant_old"}
	for _, c := range inputs {
		otherwise := c.expression
		if otherwise == "" {
			otherwise = "NULL"
		}
		outputs = append(outputs, cs.output(c, choose(c, otherwise, choice{cs.ofShapes(func(s shape) bool { return s.state(c) == given }), staged(c)})))
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s AND NOT %s", strings.Join(outputs, ", "), cs.stage.from(), isNew, cs.isMatched())

	if rewrites := cs.rewrites(columns); rewrites != "false" {
		outputs = []string{stagedRow, "true"}
		for _, c := range inputs {
			outputs = append(outputs, cs.output(c, cs.updatedValue(c, "t."+quote(c.Name))))
		}
		query += fmt.Sprintf(" UNION ALL SELECT %s FROM %s JOIN %s AS t ON %s WHERE %s",
			strings.Join(outputs, ", "), cs.stage.from(), cs.table.sql(), cs.matches("t"), rewrites)
	}

	var generated string
	for _, c := range columns {
		if c.Generated {
			generated += ", " + cs.output(c, c.expression)
		}
	}
	return fmt.Sprintf("(SELECT *%s FROM (%s) AS %s) AS %[3]s", generated, query, cs.alias)
}

func (cs *candidates) output(c *Column, value string) string {
	return fmt.Sprintf("(%s)::%s AS %s", value, typeOf(c), quote(c.base.Name))
}

// stored returns, for a FROM clause, the table's rows that a replace would keep,
// with the columns under the base's names. Their decant_row is the staged row
// that changes those columns or deletes the row, or else NULL.
func (cs *candidates) stored(columns []*Column) string {
	outputs := join(columns, "", func(c *Column) string { return fmt.Sprintf(", t.%s AS %s", quote(c.Name), quote(c.base.Name)) })
	kept := "true"
	if cs.opts.Replace {
		kept = "(" + cs.inScope("t") + ") IS NOT TRUE"
	}
	deletes := cs.ofShapes(isDelete)
	return fmt.Sprintf("(SELECT %s%s FROM %s AS t LEFT JOIN %s ON %s AND (%s OR %s) WHERE %s) AS %s",
		stagedRow, outputs, cs.table.sql(), cs.stage.from(), cs.matches("t"), cs.rewrites(columns), deletes, kept, cs.alias)
}
