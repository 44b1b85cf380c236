package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// sharedStrings packs strings into slabs that are never copied, and that hold
// no pointers for the collector to follow.
type sharedStrings struct {
	slabs [][]byte
	spans []span
	size  int
}

type span struct{ slab, start, end uint32 }

const (
	spanSize    = 12
	minSlabSize = 4 << 10
	maxSlabSize = 1 << 20
)

func (s *sharedStrings) add(text []byte) error {
	last := len(s.slabs) - 1
	if last < 0 || len(text) > cap(s.slabs[last])-len(s.slabs[last]) {
		size := max(len(text), min(max(s.size, minSlabSize), maxSlabSize))
		s.slabs = append(s.slabs, make([]byte, 0, size))
		s.size += size
		last++
	}
	if s.size += spanSize; s.size > MaxSharedBytes {
		return limitError(fmt.Sprintf("the workbook's shared strings are over the limit of %d MiB; split it, or save it as CSV", MaxSharedBytes>>20))
	}
	start := len(s.slabs[last])
	s.slabs[last] = append(s.slabs[last], text...)
	s.spans = append(s.spans, span{uint32(last), uint32(start), uint32(start + len(text))})
	return nil
}

func (s *sharedStrings) at(index int) []byte {
	span := s.spans[index]
	return s.slabs[span.slab][span.start:span.end]
}

func (b *Book) readSharedStrings(name string) error {
	if name == "" {
		return nil
	}
	var text []byte
	return b.eachElement(name, MaxPartBytes, func(x *xmlscan.Scanner) (err error) {
		if string(x.Name()) != "si" {
			return nil
		}
		if text, err = appendRichText(text[:0], x); err != nil {
			return err
		}
		if !utf8.Valid(text) {
			return scan.ErrNotUTF8
		}
		return b.shared.add(text)
	})
}

// appendRichText reads the open si or is element: its runs, but not their
// phonetic readings.
func appendRichText(dst []byte, x *xmlscan.Scanner) ([]byte, error) {
	for depth := x.Depth(); ; {
		more, err := x.Child(depth)
		if !more {
			return dst, err
		}
		switch string(x.Name()) {
		case "t":
			dst, err = appendContent(dst, x)
		case "rPh", "Choice": // the latter has a Fallback
			err = x.Skip()
		}
		if err != nil {
			return dst, err
		}
	}
}

// appendContent reads the text of the open element.
func appendContent(dst []byte, x *xmlscan.Scanner) ([]byte, error) {
	start := len(dst)
	for len(dst) <= scan.MaxRowBytes {
		switch kind, err := x.Next(); {
		case err != nil:
			return dst, err
		case kind == xmlscan.Start:
			return dst, errors.New("a value holds an element")
		case kind == xmlscan.End:
			return dst[:start+len(unescape(dst[start:]))], nil
		}
		dst = x.AppendText(dst)
	}
	return dst, ErrRowTooLong
}

// ErrRowTooLong reports a row whose values are over the limit.
var ErrRowTooLong error = limitError(fmt.Sprintf("a row is over the limit of %d MiB", scan.MaxRowBytes>>20))

// unescape resolves in place the _xHHHH_ escapes, which stand for UTF-16 units.
func unescape(text []byte) []byte {
	const size = len("_xHHHH_")
	first := bytes.Index(text, []byte("_x"))
	if first < 0 {
		return text
	}
	out, rest := text[:first], text[first:]
	for len(rest) > 0 {
		r, n := escapedUnit(rest), size
		if utf16.IsSurrogate(r) {
			if r, n = utf16.DecodeRune(r, escapedUnit(rest[size:])), 2*size; r == utf8.RuneError {
				r = -1 // half a pair stays as it was written
			}
		}
		if r < 0 {
			out, rest = append(out, rest[0]), rest[1:]
		} else {
			out, rest = utf8.AppendRune(out, r), rest[n:]
		}
	}
	return out
}

// escapedUnit returns the unit of the escape that text starts with, or -1.
func escapedUnit(text []byte) rune {
	if len(text) < 7 || text[0] != '_' || text[1] != 'x' || text[6] != '_' {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
