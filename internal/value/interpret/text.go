package interpret

import (
	"bytes"
	"unicode/utf8"
	"unsafe"
)

// trim removes white space, no-break spaces included, from both ends.
func trim(text []byte) []byte {
	if n := len(text); n > 0 && isPrintableASCII(text[0]) && isPrintableASCII(text[n-1]) {
		return text
	}
	return bytes.TrimSpace(text)
}

// narrow returns text with any full-width forms, such as １２．５, in ASCII.
func narrow(buf *[]byte, text []byte) []byte {
	const lead = 0xEF // of each of them in UTF-8
	if text[0] != lead && (len(text) < 3 || text[len(text)-3] != lead) {
		return text
	}
	*buf = (*buf)[:0]
	for _, r := range asString(text) {
		if '！' <= r && r <= '～' {
			r -= '！' - '!'
		}
		*buf = utf8.AppendRune(*buf, r)
	}
	return *buf
}

func isPrintableASCII(b byte) bool { return b > ' ' && b < utf8.RuneSelf }

func isDigit(b byte) bool { return b-'0' < 10 }

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// wordSize is the length of the longest word that is looked up.
const wordSize = 12

// lower returns text with its ASCII letters in lower case, or nothing if it is
// too long to be a known word.
func lower(buf *[wordSize]byte, text []byte) []byte {
	if len(text) > len(buf) {
		return nil
	}
	for i, b := range text {
		if isLetter(b) {
			b |= 0x20
		}
		buf[i] = b
	}
	return buf[:len(text)]
}

// asString lets a function that keeps no string read bytes without a copy.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
