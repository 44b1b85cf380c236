package interpret

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// A numeral is the parts of a number's text, before its decimal mark is known.
type numeral struct {
	body     []byte // digits and separators
	currency []byte
	exponent int
	negative bool
	plus     bool
	percent  bool
	// dashed marks a dash in place of decimals, as in 5,- and CHF 5.–, or of
	// the whole number, as the Accounting format writes zero: $ -
	dashed bool
	// bareExponent marks one with no sign, as in the part number 12E345.
	bareExponent bool
	scientific   bool
}

// maxExponent is the most digits that PostgreSQL's numeric has before the point.
const maxExponent = 131_072

// split takes text apart. known is a currency that need not be looked up.
func (n *numeral) split(text []byte, known string) error {
	*n = numeral{}
	start := 0
	for start < len(text) && !isDigit(text[start]) {
		start++
	}
	if start == len(text) {
		return n.splitZero(text, known)
	}
	// A mark belongs to the number in ".5", and to the currency in "Fr.5".
	if start > 0 && isMark(text[start-1]) && !endsInLetter(text[:start-1]) {
		start--
	}
	end := start
	for i := start; i < len(text); {
		if isDigit(text[i]) {
			i++
			end = i
		} else if size := separatorSize(text[i:]); size > 0 {
			i += size
		} else {
			break
		}
	}
	suffix := text[end:]
	if len(suffix) > 0 && isMark(suffix[0]) {
		rest := bytes.TrimLeft(suffix[1:], dashes)
		n.dashed = len(rest) < len(suffix)-1
		if n.dashed || suffix[0] == '.' {
			end, suffix = end+1, rest
		}
	}
	n.body = text[start:end]

	prefix := text[:start]
	if !n.dashed {
		suffix = n.cutExponent(suffix)
	}
	if n.exponent > maxExponent || n.exponent < -maxExponent {
		return ErrRange
	}
	if len(prefix)+len(suffix) > 0 && !n.readAffixes(prefix, suffix, known) {
		return ErrMismatch
	}
	return nil
}

// dashes are those that stand for zeros.
const dashes = "-–—"

var zero = []byte("0")

// splitZero takes apart a currency with a dash. A dash alone is not taken for
// zero, as it just as often means that there is no value.
func (n *numeral) splitZero(text []byte, known string) error {
	at := bytes.IndexAny(text, dashes)
	if at < 0 {
		return ErrMismatch
	}
	_, size := utf8.DecodeRune(text[at:])
	if !n.readAffixes(text[:at], text[at+size:], known) || n.currency == nil || n.negative || n.plus {
		return ErrMismatch
	}
	n.body, n.dashed = zero, true
	return nil
}

func isMark(b byte) bool { return b == '.' || b == ',' }

func endsInLetter(text []byte) bool {
	r, _ := utf8.DecodeLastRune(text)
	return unicode.IsLetter(r)
}

// separatorSize returns the length of the decimal mark or thousands separator
// that text starts with, or 0.
func separatorSize(text []byte) int {
	switch r, size := utf8.DecodeRune(text); r {
	case '.', ',', ' ', '\'', '’', '\u00a0', '\u2009', '\u202f':
		return size
	default:
		return 0
	}
}

func (n *numeral) cutExponent(text []byte) (rest []byte) {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return text
	}
	digits := text[1:]
	signed := digits[0] == '+' || digits[0] == '-'
	if signed {
		digits = digits[1:]
	}
	if len(digits) == 0 || !isDigit(digits[0]) {
		return text
	}
	for ; len(digits) > 0 && isDigit(digits[0]); digits = digits[1:] {
		n.exponent = min(n.exponent*10+int(digits[0]-'0'), maxExponent+1)
	}
	if text[1] == '-' {
		n.exponent = -n.exponent
	}
	n.scientific, n.bareExponent = true, !signed
	return digits
}

// readAffixes reads what stands around the digits: at most one sign or pair of
// brackets, and a currency or a percent sign.
func (n *numeral) readAffixes(prefix, suffix []byte, known string) bool {
	var signs, opened, closed int
	for side, text := range [2][]byte{prefix, suffix} {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			switch {
			case unicode.IsSpace(r):
			case r == '-' || r == '−':
				n.negative = true
				signs++
			case r == '+' && side == 0:
				n.plus = true
				signs++
			case r == '(' && side == 0:
				n.negative = true
				opened++
			case r == ')' && side == 1:
				closed++
			case r == '%' && side == 1 && !n.percent:
				n.percent = true
			default:
				if size = bytes.IndexFunc(text, endsCurrency); size < 0 {
					size = len(text)
				}
				if size == 0 || n.currency != nil || string(text[:size]) != known && !isCurrency(text[:size]) {
					return false
				}
				n.currency = text[:size]
			}
			text = text[size:]
		}
	}
	return opened == closed && signs+opened <= 1 && (!n.percent || n.currency == nil)
}

func endsCurrency(r rune) bool {
	return unicode.IsSpace(r) || r == '-' || r == '−' || r == '+' || r == '(' || r == ')'
}

// fits reports whether the body is a well-formed number with that decimal mark.
func (n *numeral) fits(mark byte) bool {
	whole := n.body
	if at := bytes.IndexByte(whole, mark); at >= 0 {
		if fraction := whole[at+1:]; countDigits(fraction) != len(fraction) {
			return false
		}
		whole = whole[:at]
	}
	first := countDigits(whole)
	if first == len(whole) {
		return true
	}
	if first == 0 || first > 3 || whole[0] == '0' || n.scientific {
		return false
	}

	// Groups have three digits, or in India two, all but the last.
	rest := whole[first:]
	separator := rest[:separatorSize(rest)]
	indian := first < 3 && separator[0] == ',' && countDigits(rest[1:]) == 2
	for len(rest) > 0 {
		var ok bool
		if rest, ok = bytes.CutPrefix(rest, separator); !ok {
			return false
		}
		size, want := countDigits(rest), 3
		if indian && size < len(rest) {
			want = 2
		}
		if size != want {
			return false
		}
		rest = rest[size:]
	}
	return true
}

func countDigits(text []byte) int {
	for i, b := range text {
		if !isDigit(b) {
			return i
		}
	}
	return len(text)
}

// hasMark reports whether the decimal mark matters to the body.
func (n *numeral) hasMark() bool { return bytes.ContainsAny(n.body, ".,") }

// isPlain reports whether the number has nothing that only people would write.
func (n *numeral) isPlain() bool {
	return n.currency == nil && !n.percent && !n.dashed && bytes.IndexByte(n.body, ',') < 0
}

// appendDigits appends the number as digits with at most a sign and a point.
// The body must fit the mark.
func (n *numeral) appendDigits(dst []byte, mark byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	whole, fraction, _ := bytes.Cut(n.body, []byte{mark})
	point := n.exponent // how many digits stand before it
	if n.percent {
		point -= 2
	}
	for _, b := range whole {
		if isDigit(b) {
			point++
		}
	}
	if point <= 0 {
		dst = appendZeros(append(dst, "0."...), -point)
		point = -1
	}
	for _, part := range [2][]byte{whole, fraction} {
		for _, b := range part {
			if !isDigit(b) {
				continue
			}
			if point == 0 {
				dst = append(dst, '.')
			}
			dst = append(dst, b)
			point--
		}
	}
	return appendZeros(dst, point)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}
