// Package decimal takes apart the text of a number, without computing with it.
package decimal

// Parts are the pieces of a number. They borrow from its text.
type Parts struct {
	Negative bool
	// Whole and Fraction are the digits before and after the point.
	Whole, Fraction []byte
	// Exponent is what follows an e, with its sign. It is usually empty.
	Exponent []byte
}

// Split takes apart a number in JSON's grammar, which covers every finite
// number that PostgreSQL prints. It reports false for any other text.
func Split(text []byte) (p Parts, ok bool) {
	if len(text) > 0 && text[0] == '-' {
		p.Negative, text = true, text[1:]
	}
	p.Whole, text = cutDigits(text)
	if len(p.Whole) == 0 || len(p.Whole) > 1 && p.Whole[0] == '0' {
		return p, false
	}
	if len(text) > 0 && text[0] == '.' {
		if p.Fraction, text = cutDigits(text[1:]); len(p.Fraction) == 0 {
			return p, false
		}
	}
	if len(text) > 1 && (text[0] == 'e' || text[0] == 'E') {
		p.Exponent, text = text[1:], text[1:]
		if len(text) > 1 && (text[0] == '+' || text[0] == '-') {
			text = text[1:]
		}
		_, text = cutDigits(text)
	}
	return p, len(text) == 0
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}
