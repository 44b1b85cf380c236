package interpret

import (
	"bytes"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/value/calendar"
	"github.com/decant-db/decant/internal/value/words"
)

// A scanner is the text that is still to be read.
type scanner []byte

func (s *scanner) take(b byte) bool {
	if len(*s) == 0 || (*s)[0] != b {
		return false
	}
	*s = (*s)[1:]
	return true
}

func (s *scanner) takeString(prefix string) bool {
	rest, ok := bytes.CutPrefix(*s, []byte(prefix))
	*s = rest
	return ok
}

func (s *scanner) skipSpaces() {
	for len(*s) > 0 && !isPrintableASCII((*s)[0]) {
		r, size := utf8.DecodeRune(*s)
		if !unicode.IsSpace(r) {
			return
		}
		*s = (*s)[size:]
	}
}

// number reads up to nine digits.
func (s *scanner) number() (value, digits int) {
	text := *s
	for digits < min(len(text), 9) && isDigit(text[digits]) {
		value = value*10 + int(text[digits]-'0')
		digits++
	}
	*s = text[digits:]
	return value, digits
}

// word reads letters, and returns them in lower case.
func (s *scanner) word(buf *[wordSize]byte) []byte {
	n := 0
	for n < min(len(*s), wordSize) && isLetter((*s)[n]) {
		n++
	}
	word := lower(buf, (*s)[:n])
	*s = (*s)[n:]
	return word
}

// takeWord reads the next word, after any spaces, if it is one of the choices.
func (s *scanner) takeWord(choices ...string) bool {
	var buf [wordSize]byte
	ahead := *s
	ahead.skipSpaces()
	if !slices.Contains(choices, string(ahead.word(&buf))) {
		return false
	}
	*s = ahead
	return true
}

// takeAny reads the first of the prefixes that is next.
func (s *scanner) takeAny(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, s.takeString)
}

// takeKnown reads the next word, in any language, if accept returns true for it.
func (s *scanner) takeKnown(accept func(words.Word) bool) (words.Word, bool) {
	if len(*s) == 0 || isDigit((*s)[0]) {
		return words.Word{}, false
	}
	word, rest := words.Cut(*s)
	if !accept(word) {
		return words.Word{}, false
	}
	*s = rest
	return word, true
}

// skipFillers reads words that add nothing, such as "de" and "г.", with the
// spaces after them. One that touches a digit is part of a code, as in 10-A5-12.
func (s *scanner) skipFillers() {
	for {
		ahead := *s
		if _, ok := ahead.takeKnown(func(w words.Word) bool { return w.Filler }); !ok || ahead.startsWithDigit() {
			return
		}
		*s = ahead
		s.takeAny(".", "'", "’")
		s.skipSpaces()
	}
}

// skipWords reads fillers on both sides of a comma, as in "2025 г., в 15:04".
func (s *scanner) skipWords() {
	s.skipSpaces()
	s.skipFillers()
	s.take(',')
	s.skipSpaces()
	s.skipFillers()
}

func (s *scanner) startsWithDigit() bool { return len(*s) > 0 && isDigit((*s)[0]) }

// pair reads two digits, or returns -1.
func (s *scanner) pair() int {
	n := twoDigits(*s)
	if n >= 0 {
		*s = (*s)[2:]
	}
	return n
}

// fraction reads the decimals of a second, rounded as PostgreSQL rounds them.
func (s *scanner) fraction() (micros int64) {
	if t := *s; len(t) < 2 || t[0] != '.' && t[0] != ',' || !isDigit(t[1]) {
		return 0
	}
	*s = (*s)[1:]
	value, digits := s.number()
	*s = (*s)[countDigits(*s):]
	return int64(math.RoundToEven(float64(value) / math.Pow10(digits) * calendar.Second))
}
