package template

import (
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/decant-db/decant/format/xlsx/internal/formula"
)

// A drawing is the pictures, shapes and charts of one sheet.
type drawing struct {
	sheet  *Sheet // nil if the sheet is only a chart
	root   *etree.Element
	charts []*etree.Element
}

func (b *Book) readDrawings(sheet *Sheet, from *Part) {
	for _, part := range b.related(from, "drawing") {
		d := drawing{sheet: sheet, root: b.root(part)}
		for _, chart := range b.related(part, "chart", "chartEx") {
			d.charts = append(d.charts, b.root(chart))
		}
		b.drawings = append(b.drawings, d)
	}
}

func (b *Book) finishDrawing(d drawing, stale *staleness) {
	for _, chart := range d.charts {
		for f := range within(chart, "f", "sqref") {
			b.finishSeries(f, d.sheet, stale)
		}
	}
	// A text box can show a cell.
	for shape := range within(d.root, "sp") {
		if stale.reads(d.sheet, attr(shape, "textlink"), nil) {
			b.followAttr(shape, "textlink", d.sheet, ranges)
			for text := range within(shape, "t") {
				text.SetText("")
			}
		}
	}
	if d.sheet != nil {
		for from := range within(d.root, "from") {
			d.sheet.keepBelowTables(from, from.Parent().SelectElement("to"))
		}
	}
}

// finishSeries has one range of a chart follow its table, and drops the points
// that the chart kept of it. Spreadsheets draw from the cells.
func (b *Book) finishSeries(f *etree.Element, home *Sheet, stale *staleness) {
	if !stale.reads(home, f.Text(), nil) {
		return
	}
	how := everything
	if owner := f.Parent().Parent(); owner != nil && owner.Tag == "tx" { // a name or a title
		how = ranges
	}
	b.followText(f, home, how)
	for _, sibling := range f.Parent().ChildElements() {
		if strings.HasSuffix(sibling.Tag, "Cache") || sibling.Tag == "lvl" || sibling.Tag == "v" {
			sibling.Remove()
		}
	}
}

// keepBelowTables moves a picture or a chart down by as much as a table above it
// has grown. Its corners count from 0, and the second may be nil.
func (s *Sheet) keepBelowTables(from, to *etree.Element) {
	number := func(corner *etree.Element, tag string) int {
		n, _ := strconv.Atoi(corner.SelectElement(tag).NotNil().Text())
		return n + 1
	}
	corners := []*etree.Element{from}
	area := formula.Cell(number(from, "row"), number(from, "col"))
	if to != nil {
		corners, area = append(corners, to), area.Union(formula.Cell(number(to, "row"), number(to, "col")))
	}
	growth := 0
	for _, t := range s.filled {
		if area.SharesColumns(t.whole) && area.Top > t.whole.Bottom {
			growth = max(growth, min(t.lastRow()-t.sample.Bottom, formula.MaxRow-area.Bottom))
		}
	}
	if growth > 0 {
		for _, corner := range corners {
			corner.SelectElement("row").NotNil().SetText(strconv.Itoa(number(corner, "row") - 1 + growth))
		}
	}
}
