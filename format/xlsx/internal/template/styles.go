package template

import (
	"errors"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// Built-in number formats, and the first number for a workbook's own.
const (
	generalFormat   = 0
	textFormat      = 49
	firstFreeFormat = 164
)

// styles are the workbook's cell styles, and those that were derived from them.
type styles struct {
	root    *etree.Element
	derived map[derivation]int
}

type derivation struct {
	style  int
	format string
}

// HasNumberFormat reports whether a style says how to show a number or a date.
func (b *Book) HasNumberFormat(style int) bool {
	all := b.styles.root.FindElements("cellXfs/xf")
	if style < 0 || style >= len(all) {
		return false
	}
	id := intAttr(all[style], "numFmtId")
	for _, e := range b.styles.root.FindElements("numFmts/numFmt") {
		if code := attr(e, "formatCode"); intAttr(e, "numFmtId") == id {
			return !strings.EqualFold(code, "General") && code != "@"
		}
	}
	return id != generalFormat && id != textFormat
}

// WithNumberFormat returns a style that is like another but for its number format.
func (b *Book) WithNumberFormat(style int, format string) (int, error) {
	s := &b.styles
	if index, ok := s.derived[derivation{style, format}]; ok {
		return index, nil
	}
	list := s.root.SelectElement("cellXfs").NotNil()
	all := list.SelectElements("xf")
	if style < 0 || style >= len(all) {
		return 0, errors.New("the template's styles are missing: open it in a spreadsheet, and save it again")
	}
	xf := all[style].Copy()
	xf.CreateAttr("numFmtId", strconv.Itoa(s.formatID(format)))
	xf.CreateAttr("applyNumberFormat", "1")
	list.AddChild(xf)
	recount(list)

	if s.derived == nil {
		s.derived = make(map[derivation]int)
	}
	s.derived[derivation{style, format}] = len(all)
	return len(all), nil
}

// formatID returns the number of a format, which it adds if it is new.
func (s *styles) formatID(format string) int {
	list := s.root.SelectElement("numFmts")
	if list == nil {
		list = newElement(s.root, "numFmts")
		s.root.InsertChildAt(0, list)
	}
	for _, e := range list.ChildElements() {
		if attr(e, "formatCode") == format {
			return intAttr(e, "numFmtId")
		}
	}
	id := firstFreeFormat
	for e := range within(s.root, "numFmt") { // conditional formats have some too
		id = max(id, intAttr(e, "numFmtId")+1)
	}
	e := addChild(list, "numFmt")
	e.CreateAttr("numFmtId", strconv.Itoa(id))
	e.CreateAttr("formatCode", format)
	recount(list)
	return id
}
