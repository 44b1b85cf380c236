// Package words knows the words in dates and booleans, in the main languages.
//
// The names of months and weekdays are those of the Unicode CLDR. They are
// generated into a table, because each locale that is linked in would bring its
// currencies, time zones and formatters too.
//
// Case and accents do not matter: März, MARZ and märz are one word.
package words

//go:generate go run ./generate

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// A Word is all that a spelling can mean. The zero Word is an unknown one.
type Word struct {
	// Months has more than one meaning for a name on which languages differ:
	// listopada is November in Polish and October in Croatian. The first is
	// that of the language with precedence. It must not be changed.
	Months []Month
	// Weekdays has a bit for each day that the word names, from Sunday.
	Weekdays uint8
	// Filler marks a word that adds nothing, as in "14 de marzo" and "2025 г.".
	Filler bool
	// True and False mark the booleans.
	True, False bool
	// Spreadsheet marks a boolean that a spreadsheet writes, such as WAHR, and
	// that is not also a common word or name, as Danish SAND is.
	Spreadsheet bool
}

// A Month is one meaning of a month's name.
type Month struct {
	Number    int // from 1
	Languages Languages
}

// Languages is a set of languages.
type Languages uint64

// AnyLanguage is the set of all.
const AnyLanguage = ^Languages(0)

// String returns the name of the language with precedence. The set must not be empty.
func (l Languages) String() string { return languages[bits.TrailingZeros64(uint64(l))].name }

// maxWord is more than the bytes in any known word.
const maxWord = 64

// Cut looks up the letters that text starts with, and returns what follows them.
func Cut(text []byte) (word Word, rest []byte) {
	var buf [maxWord]byte
	key, rest := fold(buf[:0], text)
	if len(key) == 0 {
		return Word{}, rest
	}
	return index()[string(key)], rest
}

// fold appends the letters that text starts with, in lower case and without
// separate accents. It stops when dst is full.
func fold(dst, text []byte) (key, rest []byte) {
	for len(text) > 0 && len(dst)+utf8.UTFMax <= cap(dst) {
		r, size := utf8.DecodeRune(text)
		switch {
		case 'a' <= r|0x20 && r|0x20 <= 'z':
			dst = append(dst, byte(r|0x20))
		case r == '.' && len(dst) > 0 && startsWithThai(text[1:]): // as in มี.ค.
		case r < utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsMark(r):
			return dst, text
		case r < '\u0300' || r > '\u036f':
			// By way of upper case, so that ı meets i, and ς meets σ.
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
		}
		text = text[size:]
	}
	return dst, text
}

func startsWithThai(text []byte) bool {
	r, _ := utf8.DecodeRune(text)
	return r >= utf8.RuneSelf && unicode.Is(unicode.Thai, r)
}
