package xmlscan

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// AppendDecoded appends raw text with its references resolved and its line
// endings made LF. An ampersand that starts no reference stands for itself.
func AppendDecoded(dst, raw []byte) []byte { return appendText(dst, raw, true) }

func appendText(dst, raw []byte, references bool) []byte {
	start := 0
	for i := 0; i < len(raw); i++ {
		if raw[i] != '&' && raw[i] != '\r' {
			continue
		}
		r, size := '\n', 0
		switch {
		case raw[i] == '&' && references:
			r, size = reference(raw[i:])
		case raw[i] != '\r':
		case i+1 < len(raw) && raw[i+1] == '\n':
			size = 2
		default:
			size = 1
		}
		if size > 0 {
			dst = utf8.AppendRune(append(dst, raw[start:i]...), r)
			start = i + size
			i = start - 1
		}
	}
	return append(dst, raw[start:]...)
}

// reference reads the one that text starts with. Its size is 0 if there is none.
func reference(text []byte) (r rune, size int) {
	const longest = 32 // leaves room for leading zeros
	end := bytes.IndexByte(text[:min(len(text), longest)], ';')
	if end < 2 {
		return 0, 0
	}
	name := text[1:end]
	switch string(name) {
	case "amp":
		r = '&'
	case "lt":
		r = '<'
	case "gt":
		r = '>'
	case "quot":
		r = '"'
	case "apos":
		r = '\''
	default:
		digits, numeric := bytes.CutPrefix(name, []byte("#"))
		base := 10
		if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
			digits, base = hex, 16
		}
		n, err := strconv.ParseUint(string(digits), base, 31)
		if !numeric || err != nil {
			return 0, 0
		}
		r = rune(n)
	}
	return r, end + 1
}
