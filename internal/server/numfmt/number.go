package numfmt

import (
	"math/big"
	"slices"
	"strings"

	"github.com/xuri/nfp"
)

// A layout is one section of a format for numbers.
type layout struct {
	tokens          []nfp.Token
	whole, fraction string // the placeholders on each side of the point
	grouped         bool
	scale           *big.Rat
}

func isPlaceholder(t nfp.Token) bool {
	return t.TType == nfp.TokenTypeZeroPlaceHolder || t.TType == nfp.TokenTypeHashPlaceHolder || t.TType == nfp.TokenTypeDigitalPlaceHolder
}

// measure reports false for a section that is not for plain numbers.
func measure(tokens []nfp.Token) (*layout, bool) {
	l := &layout{scale: big.NewRat(1, 1)}
	side := &l.whole
	afterDigits := false
	for i, t := range tokens {
		isComma := t.TType == nfp.TokenTypeThousandsSeparator || afterDigits && t.TValue != "" && strings.Trim(t.TValue, ",") == ""
		switch _, isLiteral := literal(t); {
		case isPlaceholder(t):
			*side += t.TValue
		case t.TType == nfp.TokenTypeDecimalPoint && side == &l.whole:
			side = &l.fraction
		case isComma && slices.ContainsFunc(tokens[i+1:min(i+2, len(tokens))], isPlaceholder):
			l.grouped = true
			continue
		case isComma: // after the last digit, each one divides by a thousand
			for range t.TValue {
				l.scale.Mul(l.scale, big.NewRat(1, 1000))
			}
			continue
		case t.TType == nfp.TokenTypePercent:
			for range t.TValue {
				l.scale.Mul(l.scale, big.NewRat(100, 1))
			}
		case !isLiteral:
			return nil, false
		}
		l.tokens, afterDigits = append(l.tokens, t), isPlaceholder(t)
	}
	return l, true
}

// fill puts the significant digits on each side of the point into their places.
func (l *layout) fill(whole, fraction string) string {
	if first := strings.IndexByte(l.whole, '0'); first >= 0 {
		whole = strings.Repeat("0", max(0, len(l.whole)-first-len(whole))) + whole
	}
	fraction += strings.Repeat("0", max(0, strings.LastIndexByte(l.fraction, '0')+1-len(fraction)))

	var out strings.Builder
	// writeWhole writes the digits that the places still to come cannot take.
	writeWhole := func(places int) {
		for ; len(whole) > places; whole = whole[1:] {
			out.WriteByte(whole[0])
			if l.grouped && len(whole) > 1 && len(whole)%3 == 1 {
				out.WriteByte(',')
			}
		}
	}
	places, pastPoint := len(l.whole), false
	for _, t := range l.tokens {
		switch {
		case t.TType == nfp.TokenTypeDecimalPoint:
			writeWhole(0)
			out.WriteByte('.')
			pastPoint = true
		case isPlaceholder(t) && pastPoint:
			n := min(len(t.TValue), len(fraction))
			out.WriteString(fraction[:n])
			fraction = fraction[n:]
		case isPlaceholder(t):
			places -= len(t.TValue)
			writeWhole(places)
		default:
			text, _ := literal(t)
			out.WriteString(text)
		}
	}
	return out.String()
}
