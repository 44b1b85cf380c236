package workbook

import (
	"bytes"
	"fmt"

	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// A cell is a c element as it was written.
type cell struct {
	column  int // -1 for the next
	style   int
	kind    cellKind
	content []byte // at the end of Rows.text
	present bool   // it has a v or an is, if only an empty one
	formula bool
	plain   bool // content is known to be ASCII
}

// readCell reads the open c element in any form.
func (r *Rows) readCell(c *cell) error {
	x := r.part.Scanner
	_, column, ok := grid.ParseCell(x.Attr("r"))
	if !ok {
		return fmt.Errorf("a cell has the reference %.20q", x.Attr("r"))
	}
	*c = cell{column: column, kind: kindOf(x.Attr("t"))}
	c.style, _ = grid.LeadingInt(x.Attr("s"))
	start := len(r.text)
	for depth := x.Depth(); ; {
		more, err := x.Child(depth)
		if !more {
			c.content = r.text[start:]
			return err
		}
		switch string(x.Name()) {
		case "v":
			c.present = true
			r.text, err = appendContent(r.text[:start], x)
		case "is":
			c.present, c.kind = true, inlineCell
			r.text, err = appendRichText(r.text[:start], x)
		case "f":
			c.formula = true
			r.formula, err = appendContent(r.formula[:0], x)
		default:
			err = x.Skip()
		}
		if err != nil {
			return err
		}
	}
}

// matchCell is a short cut for readCell. If data starts with a whole cell in
// the form that nearly all programs write, it returns the size of that.
func (r *Rows) matchCell(data []byte, c *cell) (size int) {
	rest, ok := cut(data, "<c")
	if !ok {
		return 0
	}
	c.column = -1
	if rest, ok = cut(rest, ` r="`); ok {
		column, letters := grid.LeadingColumn(rest)
		if rest = rest[letters:]; len(rest) < 8 || rest[0] < '1' || column >= scan.MaxColumns {
			return 0
		}
		if rest, ok = cut(rest[scan.WordAt(rest, 0).NotDigit().First():], `"`); !ok {
			return 0
		}
		c.column = column
	}
	if rest, ok = cut(rest, ` s="`); ok {
		var digits int
		c.style, digits = grid.LeadingInt(rest)
		if rest, ok = cut(rest[digits:], `"`); !ok {
			return 0
		}
	}
	if rest, ok = cut(rest, `><v>`); ok {
		c.kind = numberCell
	} else if rest, ok = cut(rest, ` t="s"><v>`); ok {
		c.kind = sharedCell
	} else if rest, ok = cut(rest, ` t="inlineStr"><is><t`); ok {
		c.kind = inlineCell
		rest, _ = cut(rest, ` xml:space="preserve"`)
		rest, ok = cut(rest, ">")
	} else if rest, ok = cut(rest, ` t="n"><v>`); ok {
		c.kind = numberCell
	} else if rest, ok = cut(rest, ` t="b"><v>`); ok {
		c.kind = boolCell
	} else if rest, ok = cut(rest, `/>`); ok {
		return len(data) - len(rest)
	}
	if !ok {
		return 0
	}
	n, plain := contentEnd(rest)
	content := rest[:n]
	if c.kind == inlineCell {
		rest, ok = cut(rest[n:], "</t></is></c>")
	} else {
		rest, ok = cut(rest[n:], "</v></c>")
	}
	if !ok {
		return 0
	}
	start := len(r.text)
	if plain {
		r.text = append(r.text, content...)
	} else {
		r.text = xmlscan.AppendDecoded(r.text, content)
		r.text = r.text[:start+len(unescape(r.text[start:]))]
	}
	c.content, c.present, c.plain = r.text[start:], true, plain
	return len(data) - len(rest)
}

// cut is bytes.CutPrefix in a form that compiles to a few comparisons.
func cut(data []byte, prefix string) ([]byte, bool) {
	if len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix {
		return data[len(prefix):], true
	}
	return data, false
}

// contentEnd returns the index of the first <, or len(data), and whether the text
// before it is ASCII that needs no decoding.
func contentEnd(data []byte) (end int, plain bool) {
	for ; end+8 <= len(data); end += 8 {
		w := scan.WordAt(data, end)
		if marks := w.Equal('<') | w.Equal('&') | w.Equal('_') | w.Equal('\r') | w.NotASCII(); marks != 0 {
			if end += marks.First(); data[end] == '<' {
				return end, true
			}
			break
		}
	}
	if n := bytes.IndexByte(data[end:], '<'); n >= 0 {
		return end + n, false
	}
	return len(data), false
}
