package interpret

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/value/calendar"
)

// A dateTime is the parts of a date and time, before the order of the date's
// numbers is known.
type dateTime struct {
	parts  [3]part
	clock  int64 // microseconds since midnight
	offset int   // seconds east of UTC
	bc     bool
	// fraction is the part of clock that was written as decimals. It can round
	// up to a whole second.
	fraction int64

	hasClock, hasOffset bool
	// compact marks 20250413, which could as well be a number.
	compact bool
	// separator follows the first part, and is 0 in the usual spelling.
	separator byte
}

// A part is a year, a month or a day.
type part struct {
	value  int
	digits int // 0 for the name of a month
}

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

var (
	monthNames = []string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}
	dayNames   = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// takeName reads one of the names, or its first three letters or more, and
// returns its position from 1. It returns 0 if none is next.
func (s *scanner) takeName(names []string) int {
	var buf [wordSize]byte
	ahead := *s
	if word := ahead.word(&buf); len(word) >= 3 {
		for i, name := range names {
			if strings.HasPrefix(name, string(word)) {
				*s = ahead
				return i + 1
			}
		}
	}
	return 0
}

var (
	errNoSuchTime = codeNoSuchTime.Errorf("there is no such time")
	errZoneName   = codeZoneName.Errorf("the name of a time zone can mean several; write an offset such as -05:00, or remove it and use `TimeZone`")
)

// scan takes apart a date with an optional time and offset.
func (m *dateTime) scan(text []byte) error {
	*m = dateTime{}
	s := scanner(text)
	if !m.scanISODate(&s) && !m.scanDate(&s) {
		return ErrMismatch
	}
	if len(s) == 0 {
		return nil
	}

	before := len(s)
	if !s.take('T') && !s.take('t') {
		s.take(',')
		if len(s) > 1 && !isDigit(s[1]) {
			s.takeWord("at")
		}
		s.skipSpaces()
	}
	if len(s) > 0 && isDigit(s[0]) && len(s) < before {
		if err := m.scanClock(&s); err != nil {
			return err
		}
		if !m.scanOffset(&s) {
			return ErrMismatch
		}
	} else {
		s = text[len(text)-before:]
	}
	if len(s) > 0 {
		m.bc = s.takeWord("bc")
	}
	switch {
	case len(s) == 0:
		return nil
	case m.hasClock && !m.hasOffset && isLetter(s[len(s)-1]):
		return errZoneName
	default:
		return ErrMismatch
	}
}

// scanISODate is the short way for the usual spelling.
func (m *dateTime) scanISODate(s *scanner) bool {
	t := *s
	if len(t) < 10 || t[4] != '-' || t[7] != '-' || len(t) > 10 && isDigit(t[10]) {
		return false
	}
	century, year, month, day := twoDigits(t), twoDigits(t[2:]), twoDigits(t[5:]), twoDigits(t[8:])
	if century|year|month|day < 0 {
		return false
	}
	m.parts = [3]part{{century*100 + year, 4}, {month, 2}, {day, 2}}
	*s = t[10:]
	return true
}

// twoDigits returns the number that text starts with, or -1.
func twoDigits(text []byte) int {
	if len(text) < 2 || !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

func (m *dateTime) scanDate(s *scanner) bool {
	if s.takeName(dayNames) > 0 {
		s.take(',')
		s.skipSpaces()
	}
	var separators [2]byte
	named := false
	for i := range m.parts {
		p := &m.parts[i]
		if p.value, p.digits = s.number(); p.digits == 0 {
			if p.value = s.takeName(monthNames); p.value == 0 || named {
				return false
			}
			named = true
		}
		if i == 0 && p.digits == 8 {
			m.parts = [3]part{{p.value / 10000, 4}, {p.value / 100 % 100, 2}, {p.value % 100, 2}}
			m.compact = true
			return true
		}
		if i < len(separators) {
			separators[i] = s.dateSeparator(i)
		}
	}
	if separators[0] == cjkSeparator {
		return separators[1] == cjkSeparator && s.takeString("日")
	}
	m.separator = separators[0]
	return named || separators[0] == separators[1] && separators[0] != 0 && separators[0] != ','
}

// cjkSeparator stands for the signs in 2025年4月13日.
const cjkSeparator = 'c'

// dateSeparator reads what follows part i, and returns its sign, or 0 if there
// are only spaces.
func (s *scanner) dateSeparator(i int) (sign byte) {
	if s.takeString([...]string{"年", "月"}[i]) {
		return cjkSeparator
	}
	s.takeWord("st", "nd", "rd", "th")
	if len(*s) > 0 && strings.IndexByte("-/.,", (*s)[0]) >= 0 {
		sign, *s = (*s)[0], (*s)[1:]
	}
	s.skipSpaces()
	return sign
}

// scanClock reads a time of day. After a compact date, it may have no colons.
func (m *dateTime) scanClock(s *scanner) error {
	hour, digits := s.number()
	minute, second, bare := 0, 0, false
	switch {
	case m.compact && digits == 6:
		hour, minute, second = hour/10000, hour/100%100, hour%100
		m.fraction = s.fraction()
	case digits == 0 || digits > 2:
		return ErrMismatch
	case s.take(':'):
		if minute = s.pair(); s.take(':') {
			second = s.pair()
			m.fraction = s.fraction()
		}
	default:
		bare = true
	}

	afternoon, twelveHour := s.meridiem()
	switch {
	case minute < 0 || second < 0 || bare && !twelveHour:
		return ErrMismatch
	case twelveHour && (hour < 1 || hour > 12):
		return errNoSuchTime
	case twelveHour && afternoon:
		hour = hour%12 + 12
	case twelveHour:
		hour %= 12
	}
	// As in PostgreSQL, a leap second runs over into the next minute.
	m.clock, m.hasClock = int64((hour*60+minute)*60+second)*calendar.Second+m.fraction, true
	if minute > 59 || second > 60 || m.clock > calendar.Day {
		return errNoSuchTime
	}
	return nil
}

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

func (s *scanner) meridiem() (afternoon, ok bool) {
	ahead := *s
	ahead.skipSpaces()
	if len(ahead) < 2 || ahead[0]|0x20 != 'a' && ahead[0]|0x20 != 'p' {
		return false, false
	}
	afternoon, ahead = ahead[0]|0x20 == 'p', ahead[1:]
	ahead.take('.')
	if !ahead.takeWord("m") {
		return false, false
	}
	ahead.take('.')
	*s = ahead
	return afternoon, true
}

// scanOffset reads an offset from UTC if one is next, and reports false if it
// is malformed. UTC+2 is: people mean east by it, and PostgreSQL west.
func (m *dateTime) scanOffset(s *scanner) bool {
	ahead := *s
	ahead.skipSpaces()
	west := ahead.take('-')
	if !west && !ahead.take('+') {
		m.hasOffset = len(ahead) > 0 && s.takeWord("z", "utc", "gmt")
		return true
	}

	hours, digits := ahead.number()
	minutes, seconds := 0, 0
	switch {
	case digits == 4:
		hours, minutes = hours/100, hours%100
	case digits == 0 || digits > 2:
		return false
	case ahead.take(':'):
		if minutes = ahead.pair(); ahead.take(':') {
			seconds = ahead.pair()
		}
	}
	m.offset, m.hasOffset = (hours*60+minutes)*60+seconds, true
	if west {
		m.offset = -m.offset
	}
	if len(ahead) > 0 {
		ahead.takeWord("utc") // as Go prints it
	}
	*s = ahead
	return hours <= 15 && uint(minutes) < 60 && uint(seconds) < 60
}
