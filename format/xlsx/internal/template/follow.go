package template

import (
	"github.com/beevik/etree"

	"github.com/decant-db/decant/format/xlsx/internal/formula"
)

// A reach says which references follow a table. It matters most when the sample
// is one row, since a reference to that row may mean the row or the whole column.
type reach int

const (
	// fixedRanges are those such as $C$2:$C$9. The others, in a name or a
	// conditional format, mean cells near the one that they are applied to.
	fixedRanges reach = iota
	// ranges leaves out references to one cell, unless it is a total.
	ranges
	// everything is for what can only mean a run of rows, as a chart's series does.
	everything
)

func (b *Book) follow(text string, home *Sheet, how reach) string {
	return formula.Rewrite(text, func(ref formula.Ref) formula.Ref { return b.followRef(home, ref, how) })
}

func (b *Book) followText(e *etree.Element, home *Sheet, how reach) {
	if text := b.follow(e.Text(), home, how); text != e.Text() {
		e.SetText(text)
	}
}

func (b *Book) followAttr(e *etree.Element, name string, home *Sheet, how reach) {
	if a := e.SelectAttr(name); a != nil {
		a.Value = b.follow(a.Value, home, how)
	}
}

// followRef returns a reference as it must read now that the tables are filled.
func (b *Book) followRef(home *Sheet, ref formula.Ref, how reach) formula.Ref {
	sheet, area := b.sheetOf(home, ref), ref.Area()
	if sheet == nil || ref.From.Row == 0 || how == fixedRanges && !ref.FixedRows() {
		return ref
	}
	var moved formula.Area
	for _, t := range sheet.filled {
		isTotal := area.Top > t.sample.Bottom
		if area.Overlaps(t.whole) && (ref.IsRange || isTotal || how == everything && t.sample.Top == t.sample.Bottom) {
			moved = moved.Union(t.follow(area))
		}
	}
	if moved != (formula.Area{}) && moved != area {
		ref.From.Row, ref.To.Row = moved.Top, moved.Bottom
		ref.IsRange = ref.IsRange || moved.Bottom > moved.Top
	}
	return ref
}

// follow returns what becomes of an area that overlaps the table.
func (t *Table) follow(area formula.Area) formula.Area {
	growth := t.lastRow() - t.sample.Bottom
	wider := area.Left < t.whole.Left || area.Right > t.whole.Right
	switch {
	case area.Bottom < t.sample.Bottom: // the header, or the first rows
	case area.Top > t.sample.Bottom && area.Bottom == area.Top: // the totals
		area.Top += growth
		area.Bottom += growth
	case area.Bottom > t.whole.Bottom: // it left room, and grows once that is used up
		area.Bottom = max(area.Bottom, t.filledArea().Bottom)
	case growth < 0 && wider: // what is beside the table has not shrunk
	default:
		area.Bottom += growth
		area.Top = min(area.Top, area.Bottom)
	}
	return area
}

// finish has the sheet's formulas and rules follow the tables, and drops the
// results that are out of date.
func (s *Sheet) finish(stale *staleness) {
	b := s.book
	changed := make(map[*cell]string)
	for c := range s.allCells() {
		if text := b.follow(c.formula, s, ranges); text != c.formula {
			changed[c] = text
		}
		if stale.formulas[c] {
			for _, result := range s.cellsIn(c.results()) {
				result.clearValue()
			}
			c.total.writeTo(c)
		}
	}
	if len(changed) > 0 {
		s.makeExplicit()
	}
	for c, text := range changed {
		c.formula = text
		c.element.SelectElement("f").SetText(text)
	}

	for _, section := range s.root.ChildElements() {
		if section != s.data && section.Tag != "sheetViews" {
			s.followRule(section)
			for e := range within(section) {
				s.followRule(e)
			}
		}
	}
	if len(s.filled) > 0 {
		s.setDimension()
	}
}

// followRule serves conditional formats, validations, sparklines and the like.
func (s *Sheet) followRule(e *etree.Element) {
	b := s.book
	b.followAttr(e, "sqref", s, everything)
	switch e.Tag {
	case "sqref":
		if e.Parent().Tag != "sparkline" { // that is one cell
			b.followText(e, s, everything)
		}
	case "formula", "formula1", "formula2", "f":
		if e.Parent().Tag == "sparkline" {
			b.followText(e, s, ranges)
		} else {
			b.followText(e, s, fixedRanges)
		}
	case "cfvo":
		b.followAttr(e, "val", s, fixedRanges)
	case "autoFilter", "sortState", "sortCondition":
		b.followAttr(e, "ref", s, ranges)
	case "hyperlink":
		b.followAttr(e, "location", s, ranges)
	}
}
