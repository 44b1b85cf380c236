package opendoc

import (
	"errors"
	"slices"

	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// A cursor is a place in content.xml, from which it can only move on.
//
// To reach a sheet, all those before it must be unpacked. If every pass began at
// the top, looking at each sheet in turn would take quadratic time. So a pass
// leaves its cursor with the Book, for a pass over a later sheet to take up.
type cursor struct {
	*xmlscan.Scanner
	body  int // the depth of the sheets' parent
	sheet int // the index of the last sheet that was entered
}

// maxIdle is more than the passes that an import makes over one sheet before it
// turns to the next.
const maxIdle = 8

// cursorAt returns a cursor at the start of a sheet.
func (b *Book) cursorAt(sheet int) (c *cursor, err error) {
	if c = b.takeIdle(sheet); c == nil {
		if c, err = b.newCursor(); err != nil {
			return nil, err
		}
	}
	for c.sheet < sheet {
		if more, err := nextChild(c.Scanner, c.body); err != nil {
			return nil, err
		} else if !more {
			return nil, errors.New("the file changed while it was being read")
		}
		if string(c.Name()) == "table" {
			c.sheet++
		}
	}
	return c, nil
}

func (b *Book) newCursor() (*cursor, error) {
	x, err := openPart(b.content, MaxContentBytes)
	for err == nil {
		if _, err = x.Child(0); err == nil && string(x.Name()) == "spreadsheet" {
			return &cursor{Scanner: x, body: x.Depth(), sheet: -1}, nil
		}
	}
	return nil, err
}

// takeIdle returns the nearest idle cursor before a sheet, or nil.
func (b *Book) takeIdle(sheet int) *cursor {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, c := range slices.Backward(b.idle) {
		if c.sheet < sheet {
			b.idle = slices.Delete(b.idle, i, i+1)
			return c
		}
	}
	return nil
}

// leaveIdle keeps a cursor for later. If there are too many, the one with the
// fewest sheets ahead of it goes.
func (b *Book) leaveIdle(c *cursor) {
	if c.sheet == len(b.Sheets)-1 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, c)
	slices.SortFunc(b.idle, func(a, b *cursor) int { return a.sheet - b.sheet })
	b.idle = slices.Delete(b.idle, min(len(b.idle), maxIdle), len(b.idle))
}
