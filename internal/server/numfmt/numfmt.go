// Package numfmt shows a value as a spreadsheet in English would under a number
// format, for previews. It leaves out fractions, exponents, elapsed times and
// other languages' calendars.
package numfmt

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/nfp"

	"github.com/decant-db/decant/table"
)

// maxDigits is the longest number that is formatted.
const maxDigits = 400

// A Format is a parsed number format. The zero Format applies to nothing.
type Format struct{ sections []nfp.Section }

// Parse reads a format such as #,##0.00.
func Parse(code string) Format {
	parser := nfp.NumberFormatParser()
	return Format{slices.DeleteFunc(parser.Parse(code), func(s nfp.Section) bool { return s.Type == nfp.TokenSectionText })}
}

// Apply returns v in the format. It reports false if the format is not for such
// a value, or is beyond this package.
func (f Format) Apply(v table.Value) (string, bool) {
	if len(f.sections) == 0 {
		return "", false
	}
	switch v.Kind() {
	case table.KindInt, table.KindDecimal, table.KindFloat32, table.KindFloat64:
		if text := v.AppendTo(nil); len(text) <= maxDigits {
			if n, ok := new(big.Rat).SetString(string(text)); ok {
				return f.number(n)
			}
		}
	case table.KindDate, table.KindTimestamp, table.KindTimestampTZ:
		if v.Infinity() == 0 {
			return formatTime(f.sections[0].Items, v.Time())
		}
	}
	return "", false
}

func (f Format) number(n *big.Rat) (string, bool) {
	tokens, showsMinus, ok := f.sectionFor(n)
	if !ok {
		return "", false
	}
	layout, ok := measure(tokens)
	if !ok {
		return "", false
	}
	scaled := new(big.Rat).Mul(new(big.Rat).Abs(n), layout.scale)
	whole, fraction, _ := strings.Cut(scaled.FloatString(len(layout.fraction)), ".") // halves round away from zero
	text := layout.fill(strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0"))
	if showsMinus && n.Sign() < 0 && strings.Trim(whole+fraction, "0") != "" {
		text = "-" + text
	}
	return strings.TrimSpace(text), true
}

// sectionFor picks the section for n. The second section of a plain format
// draws the sign itself, as in 0;(0).
func (f Format) sectionFor(n *big.Rat) (tokens []nfp.Token, showsMinus, ok bool) {
	isCondition := func(t nfp.Token) bool { return t.TType == nfp.TokenTypeCondition }
	if !slices.ContainsFunc(f.sections[0].Items, isCondition) {
		switch {
		case n.Sign() < 0 && len(f.sections) > 1:
			return f.sections[1].Items, false, true
		case n.Sign() == 0 && len(f.sections) > 2:
			return f.sections[2].Items, false, true
		}
		return f.sections[0].Items, true, true
	}
	for _, section := range f.sections {
		if i := slices.IndexFunc(section.Items, isCondition); i < 0 || holds(section.Items[i], n) {
			return section.Items, false, n.Sign() >= 0 // where the sign goes depends on all the conditions
		}
	}
	return nil, false, false
}

func holds(condition nfp.Token, n *big.Rat) bool {
	if len(condition.Parts) != 2 {
		return false
	}
	limit, err := strconv.ParseFloat(condition.Parts[1].Token.TValue, 64)
	x, _ := n.Float64()
	operator := condition.Parts[0].Token.TValue
	return err == nil && (x < limit && strings.Contains(operator, "<") ||
		x > limit && strings.Contains(operator, ">") || x == limit && strings.Contains(operator, "="))
}

// literal returns the text of a token that does not depend on the value.
func literal(t nfp.Token) (string, bool) {
	switch t.TType {
	case nfp.TokenTypeLiteral, nfp.TokenTypePercent:
		return t.TValue, true
	case nfp.TokenTypeAlignment:
		return " ", true
	case nfp.TokenTypeColor, nfp.TokenTypeCondition, nfp.TokenTypeRepeatsChar:
		return "", true
	case nfp.TokenTypeCurrencyLanguage:
		for _, part := range t.Parts {
			if part.Token.TType == nfp.TokenSubTypeCurrencyString {
				return part.Token.TValue, true
			}
		}
	}
	return "", false
}
