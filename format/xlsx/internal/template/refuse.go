package template

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/decant-db/decant/format/xlsx/internal/formula"
)

// Check reports what would keep any rows from filling the table rightly.
func (t *Table) Check() error {
	s := t.Sheet
	if kind := attr(t.root, "tableType"); kind != "" && kind != "worksheet" {
		return fmt.Errorf("the table %q has a source of its own, which would replace the rows: unlink it", t.Name)
	}
	body := t.whole
	body.Top = t.sample.Top
	for _, merged := range s.mergedAreas() {
		if merged.Overlaps(body) {
			return fmt.Errorf("the table %q has merged cells at %s: unmerge them", t.Name, s.place(merged))
		}
	}
	for _, noted := range s.commentedCells() {
		if noted.Overlaps(body) {
			return fmt.Errorf("the table %q has a comment on its sample row, at %s: delete it, or move it to the heading", t.Name, s.place(noted))
		}
	}
	if room, obstacle := t.measureRoom(); obstacle != "" && room <= t.sample.Bottom-t.sample.Top+1 {
		return fmt.Errorf("%s is in the way below the table %q: move it above or beside the table, or into the table's own total row", obstacle, t.Name)
	}
	for _, cache := range s.book.pivots {
		if cache.reads(t) {
			if err := cache.check(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sheet) mergedAreas() (areas []formula.Area) {
	for _, e := range s.root.FindElements("mergeCells/mergeCell") {
		areas = append(areas, areaAttr(e, "ref"))
	}
	return areas
}

func (s *Sheet) commentedCells() (areas []formula.Area) {
	for _, part := range s.book.related(s.part, "comments") {
		for e := range within(s.book.root(part), "comment") {
			areas = append(areas, areaAttr(e, "ref"))
		}
	}
	return areas
}

// measureRoom returns how many rows the table can hold, and what it would then
// run into. It keeps an empty row above that, without which Excel would take
// the two for one list.
func (t *Table) measureRoom() (rows int, obstacle string) {
	s := t.Sheet
	below := formula.Area{Top: t.whole.Bottom + 1, Left: t.whole.Left, Bottom: formula.MaxRow, Right: t.whole.Right}
	bottom := formula.MaxRow
	consider := func(what string, area formula.Area) {
		if area.Overlaps(below) && area.Top-2 < bottom {
			bottom, obstacle = area.Top-2, what+" "+s.place(area)
		}
	}
	for _, other := range s.tables {
		consider(fmt.Sprintf("the table %q at", other.Name), other.whole)
	}
	for _, cache := range s.book.pivots {
		for _, p := range cache.pivots {
			if p.sheet == s {
				consider(fmt.Sprintf("the pivot table %q at", p.name()), p.area)
			}
		}
	}
	for _, c := range s.book.cells {
		if c.sheet == s {
			consider(fmt.Sprintf("the cell named %q at", c.Name), formula.Cell(c.Row, c.Column))
		}
	}
	for _, area := range s.mergedAreas() {
		consider("the merged cell", area)
	}
	for _, area := range s.commentedCells() {
		consider("the comment at", area)
	}
	if c := find(s.cellsIn(below), func(c *cell) bool { return !c.isEmpty() }); c != nil {
		consider("the cell", c.area())
	}
	return bottom - (t.whole.Bottom - t.sample.Bottom) - t.sample.Top + 1, obstacle
}

func (t *Table) fullError() error {
	room := humanize.Comma(int64(t.room))
	if t.obstacle == "" {
		return fmt.Errorf("the table %q can hold %s rows before its sheet ends, and there are more: select fewer, or export without a template", t.Name, room)
	}
	return fmt.Errorf("%s is in the way below the table %q, which has more than the %s rows that fit above it: move it above or beside the table", t.obstacle, t.Name, room)
}
