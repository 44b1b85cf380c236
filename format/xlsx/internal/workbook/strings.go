package workbook

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// minStringLimit is how many shared strings any workbook may have. A larger one
// may have one for each of its bytes: a cell that uses a string takes more than that.
const minStringLimit = 1 << 20

func (b *Book) readSharedStrings(name string) error {
	if name == "" {
		return nil
	}
	var size uint64
	for _, part := range b.parts {
		size += part.CompressedSize64
	}
	limit := max(size, minStringLimit)
	var text []byte
	return b.eachElement(name, MaxPartBytes, func(x *xmlscan.Scanner) (err error) {
		if string(x.Name()) != "si" {
			return nil
		}
		if uint64(b.shared.Len()) == limit {
			return scan.CodeOverLimit.Errorf("the workbook has more than the limit of %d shared strings for a file of its size; save it again, or as CSV", limit)
		}
		if text, err = appendRichText(text[:0], x); err != nil {
			return err
		}
		if !utf8.Valid(text) {
			return scan.ErrNotUTF8
		}
		return b.shared.Add(text)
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
	return dst, grid.ErrRowTooLong
}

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
