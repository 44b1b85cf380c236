package interpret

import (
	"bytes"
	"net/netip"

	"github.com/decant-db/decant/table"
)

// A Shape is what a text looks like when no type has been asked for. It is
// stricter than [Column.Read]: 00417 can be read as a number, but is a code.
type Shape struct {
	// Kind is KindNull for blank text, and KindText if nothing else fits.
	Kind table.Kind
	// Doubtful marks text that is of its kind only if the column has other
	// values that leave no doubt: NaN, F, (1), or 555 123 456.
	Doubtful bool
}

// ShapeOf returns the shape of text.
func ShapeOf(text []byte) Shape {
	if text = trim(text); len(text) == 0 {
		return Shape{}
	}
	var buf [wordSize]byte
	switch string(lower(&buf, text)) {
	case "true", "false", "yes", "wahr", "falsch", "vrai", "faux":
		return Shape{Kind: table.KindBool}
	case "t", "f", "y", "n", "no":
		return Shape{Kind: table.KindBool, Doubtful: true}
	}
	if specialName(text) != "" {
		return Shape{Kind: table.KindDecimal, Doubtful: true}
	}
	if isUUID(text) {
		return Shape{Kind: table.KindUUID}
	}
	text = narrow(new([]byte), text)
	var n numeral
	if n.split(text, "") == nil && (n.fits('.') || n.fits(',')) {
		return n.shape(text)
	}
	if _, err := readTime(text); err == nil {
		// 12:30 could be a score, or minutes and seconds, but mostly is not.
		return Shape{Kind: table.KindTimeOfDay}
	}
	var m dateTime
	if m.scan(text) == nil {
		return m.shape()
	}
	return Shape{Kind: table.KindText}
}

func isUUID(text []byte) bool {
	if len(text) != 36 {
		return false
	}
	for i, b := range text {
		if hyphen := i == 8 || i == 13 || i == 18 || i == 23; hyphen != (b == '-') || !hyphen && hexValues[b] > 15 {
			return false
		}
	}
	return true
}

func (n *numeral) shape(text []byte) Shape {
	marked := n.hasMark()
	switch {
	case len(n.body) > 1 && n.body[0] == '0' && isDigit(n.body[1]), // 00417
		n.bareExponent && !marked,            // 12E345
		n.plus && !marked && len(n.body) > 6, // a telephone number
		n.currency != nil && bytes.HasPrefix(text, n.currency) && !marked && !isCurrencySign(n.currency), // TOP 10
		n.body[len(n.body)-1] == '.',        // an ordinal
		text[len(text)-1] == '-' && !marked, // 12-
		isAddress(n.body):
		return Shape{Kind: table.KindText}
	case marked || n.percent || n.scientific || n.currency != nil:
		return Shape{Kind: table.KindDecimal, Doubtful: n.currency != nil && !marked && !isCurrencySign(n.currency)}
	}

	shape := Shape{Kind: table.KindInt, Doubtful: text[0] == '(' || bytes.IndexByte(n.body, ' ') >= 0}
	var buf [32]byte
	if len(n.body) > 18 {
		if _, err := parseInt(n.appendDigits(buf[:0], '.')); err != nil {
			shape.Kind = table.KindDecimal
		}
	}
	return shape
}

// isAddress reports whether text is one such as 192.168.100.200.
func isAddress(text []byte) bool {
	if bytes.Count(text, []byte(".")) != 3 {
		return false
	}
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

func (m *dateTime) shape() Shape {
	exists := false
	first, second, last := m.parts[0].digits, m.parts[1].digits, m.parts[2].digits
	shortYear := first <= 2 && last <= 2
	for i := range layouts {
		days, ok := m.day(i)
		unusual := shortYear && second == 0 && layouts[i].order == YMD // 25-Apr-13
		exists = exists || ok && !unusual && days >= firstDay && days < endOfTimestamps
	}
	switch {
	case !exists, m.compact && !m.hasClock, first > 4, last > 4,
		m.separator == '.' && shortYear && (first == 1 || second == 1): // version 1.2.10
		return Shape{Kind: table.KindText}
	case m.hasOffset:
		return Shape{Kind: table.KindTimestampTZ}
	case m.hasClock:
		return Shape{Kind: table.KindTimestamp}
	default:
		return Shape{Kind: table.KindDate}
	}
}
