package xlsx

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/decant-db/decant/format/xlsx/internal/formula"
	"github.com/decant-db/decant/format/xlsx/internal/template"
	"github.com/decant-db/decant/table"
)

// A tableFiller puts a set's rows into a table.
type tableFiller struct {
	table   *template.Table
	sheet   *templateSheet
	cells   *cellEncoder
	columns []tableColumn
	row     table.Row          // the one being written
	encode  template.CellsFunc // appendCells; made once, as a method value allocates
}

type tableColumn struct {
	styledColumn
	*template.Column
	source int // its index in a row, unless it is calculated
}

func (w *templateWriter) beginTable(set table.Set, target template.Target) (setFiller, error) {
	t := target.Table
	f := &tableFiller{table: t, cells: &w.cells, columns: make([]tableColumn, len(t.Columns))}
	f.encode = f.appendCells
	for i, source := range target.Sources {
		c := &f.columns[i]
		c.Column, c.source = &t.Columns[i], source
		var from table.Column
		if source >= 0 {
			from = set.Columns[source]
		}
		var err error
		if c.styledColumn, err = w.planColumn(from, c.Letters, c.Style); err != nil {
			return nil, err
		}
	}

	waits, err := t.Begin(set.More)
	if err != nil {
		return nil, templateRefusal(err)
	}
	f.sheet, err = w.openSheet(t, waits)
	return f, err
}

func (f *tableFiller) writeRow(row table.Row) error {
	number, err := f.table.AddRow()
	if err != nil {
		return templateRefusal(err)
	}
	f.row = row
	return f.sheet.writeRow(f.table, number, f.encode)
}

func (f *tableFiller) appendCells(dst []byte, _ *template.Table, number int) []byte {
	f.cells.moveToRow(number)
	for i := range f.columns {
		switch c := &f.columns[i]; {
		case c.source < 0:
			dst = append(c.AppendFormula(append(c.beginCell(f.cells, dst), '>'), number), "</c>"...)
		case !f.row[c.source].IsNull():
			dst = c.appendCell(f.cells, dst, &c.column, f.row[c.source])
		case c.Style != 0:
			dst = append(c.beginCell(f.cells, dst), "/>"...)
		}
	}
	return dst
}

func (f *tableFiller) end() error {
	f.table.End(func(int, string) string { return "" })
	return f.sheet.pause()
}

// A cellsFiller puts a set's one row into named cells.
type cellsFiller struct {
	cells   *cellEncoder
	targets []cellTarget
	filled  bool
}

type cellTarget struct {
	styledColumn
	*template.NamedCell
	source int
}

func (w *templateWriter) beginNamedCells(set table.Set, target template.Target) (setFiller, error) {
	f := &cellsFiller{cells: &w.cells}
	for source, cells := range target.Cells {
		for _, cell := range cells {
			c, err := w.planColumn(set.Columns[source], formula.Corner{Column: cell.Column}.String(), cell.Style)
			if err != nil {
				return nil, err
			}
			f.targets = append(f.targets, cellTarget{c, cell, source})
		}
	}
	return f, nil
}

// writeRow empties the cells if row is nil.
func (f *cellsFiller) writeRow(row table.Row) error {
	if f.filled {
		return templateRefusal(fmt.Errorf("the query for the cell named %q has more than one row", f.targets[0].Name))
	}
	f.filled = true
	for i := range f.targets {
		c := &f.targets[i]
		f.cells.moveToRow(c.Row)
		xml := append(c.beginCell(f.cells, nil), "/>"...)
		if row != nil && !row[c.source].IsNull() {
			xml = c.appendCell(f.cells, nil, &c.column, row[c.source])
		}
		if err := c.Fill(xml); err != nil {
			return templateRefusal(err)
		}
	}
	return nil
}

func (f *cellsFiller) end() error {
	if f.filled {
		return nil
	}
	return f.writeRow(nil)
}

// moveToRow is beginRow for a row whose tag is written elsewhere.
func (e *cellEncoder) moveToRow(number int) { e.scratch = e.beginRow(e.scratch[:0], number) }

// A styledColumn writes cells in one of a template's styles.
type styledColumn struct {
	column
	styleAttr string
}

// beginCell appends the tag of a cell that has no value, but for its end.
func (c *styledColumn) beginCell(e *cellEncoder, dst []byte) []byte {
	return append(e.row.appendTo(c.letters.appendTo(append(dst, `<c r="`...))), c.styleAttr...)
}

// dateFormats are for cells that the template gives no number format, in which
// a date would show as a count of days.
var dateFormats = map[table.Kind]string{
	table.KindDate:        formatDate,
	table.KindTimeOfDay:   formatTime,
	table.KindTimestamp:   formatTimestamp,
	table.KindTimestampTZ: formatTimestamp,
}

// planColumn plans the cells for a source's values, in a style of the template.
func (w *templateWriter) planColumn(source table.Column, letters string, styleIndex int) (_ styledColumn, err error) {
	format := source.NumberFormat
	if format != "" {
		if err := checkNumberFormat(format); err != nil {
			return styledColumn{}, fmt.Errorf("column %q: the number format %q %w", source.Name, format, err)
		}
	} else if !w.book.HasNumberFormat(styleIndex) {
		format = dateFormats[source.Kind]
	}
	if format != "" {
		if styleIndex, err = w.book.WithNumberFormat(styleIndex, format); err != nil {
			return styledColumn{}, err
		}
	}

	c := styledColumn{
		column:    column{appendCell: cellFuncFor(source.Kind), letters: snippetOf([]byte(letters)), fixedScale: source.Precision > 0, name: source.Name},
		styleAttr: ` s="` + strconv.Itoa(styleIndex) + `"`,
	}
	c.setStyle(styleIndex)
	if source.Kind == table.KindMixed && !w.book.HasNumberFormat(styleIndex) {
		err = w.planMixed(&c, source, letters, styleIndex)
	}
	return c, err
}

// setStyle also serves the styles from the thousandth on, which a snippet
// cannot hold: it has a stand-in written, and replaces that.
func (c *styledColumn) setStyle(index int) {
	if index >= 0 && index < 1000 {
		c.style = styleAt(index)
		return
	}
	c.style = styleAt(0)
	appendCell, attr := c.appendCell, []byte(c.styleAttr)
	c.appendCell = func(e *cellEncoder, dst []byte, c *column, v table.Value) []byte {
		at := len(dst) + len(`<c r="`) + c.letters.size + e.row.size
		return slices.Replace(appendCell(e, dst, c, v), at, at+c.style.size, attr...)
	}
}

// planMixed has the dates and times among a column's values shown as such.
func (w *templateWriter) planMixed(c *styledColumn, source table.Column, letters string, styleIndex int) error {
	var byKind [table.KindMixed]*styledColumn
	for kind := range table.KindMixed {
		if source.Kind = kind; dateFormats[kind] != "" {
			dates, err := w.planColumn(source, letters, styleIndex)
			if err != nil {
				return err
			}
			byKind[kind] = &dates
		}
	}
	appendOther := c.appendCell
	c.appendCell = func(e *cellEncoder, dst []byte, c *column, v table.Value) []byte {
		if dates := byKind[v.Kind()]; dates != nil {
			return dates.appendCell(e, dst, &dates.column, v)
		}
		return appendOther(e, dst, c, v)
	}
	return nil
}
