package grid

import (
	"strings"

	"github.com/xuri/nfp"

	"github.com/decant-db/decant/table"
)

// A numberClass says what a number format shows a number as.
type numberClass uint8

const (
	asNumber numberClass = iota
	asDate
	asTime
	asTimestamp
	asElapsed
)

// A NumberFormat is what matters to a reader in a cell's number format. The zero
// value is General.
type NumberFormat struct {
	// Percent reports a format that shows 0.72 as 72%.
	Percent bool
	// Unit is the text that is shown beside a number, such as "€", "kg" or "Dr".
	Unit string

	class numberClass
	masks []mask // nil unless the format pads whole numbers with zeros
}

// A Formatted is a number whose format shows more than its value.
type Formatted struct {
	Column int
	Format *NumberFormat
	// Number is the cell's value, even if the record has the text that a mask made of it.
	Number table.Value
}

// maxCodeBytes allows for Excel's 255 characters.
const maxCodeBytes = 1 << 10

// ParseNumberFormat reads a format code, such as "yyyy-mm-dd" or "#,##0.00".
func ParseNumberFormat(code string) *NumberFormat {
	format := &NumberFormat{class: classOfCode(code)}
	if format.class != asNumber || len(code) > maxCodeBytes {
		return format
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return format
	}
	format.masks = masksOf(sections)
	for _, token := range sections[0].Items {
		format.Percent = format.Percent || token.TType == nfp.TokenTypePercent
		if format.masks == nil {
			format.Unit += strings.Trim(literalOf(token), " \u00a0()+-")
		}
	}
	return format
}

// literalOf returns the text that a token shows whatever the number is.
func literalOf(token nfp.Token) string {
	if token.TType == nfp.TokenTypeLiteral {
		return token.TValue
	}
	for _, part := range token.Parts {
		if part.Token.TType == nfp.TokenSubTypeCurrencyString {
			return part.Token.TValue
		}
	}
	return ""
}

// BuiltInFormat returns the format that Excel knows by its id alone.
func BuiltInFormat(id int) *NumberFormat {
	return &NumberFormat{class: classOfBuiltIn(id), Percent: id == 9 || id == 10}
}

// classOfBuiltIn knows the East Asian and Thai formats too. Those whose meaning
// varies with the locale are dates, which keep any time of day that they have.
func classOfBuiltIn(id int) numberClass {
	switch {
	case id == 46, id == 79:
		return asElapsed
	case id == 22, id == 77:
		return asTimestamp
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return asTime
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return asDate
	default:
		return asNumber
	}
}

// classOfCode judges a format code by the letters of its first section. It does
// not use nfp's tokens, which take the letters of a unit for parts of a date.
func classOfCode(code string) numberClass {
	var date, month, clock bool
	for rest := strings.ToLower(code); rest != "" && rest[0] != ';'; {
		c := rest[0]
		rest = rest[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		case '[':
			var inside string
			inside, rest, _ = strings.Cut(rest, "]")
			if inside != "" && strings.Trim(inside, inside[:1]) == "" && strings.ContainsAny(inside, "hms") {
				return asElapsed
			}
		case 'd', 'y':
			date = true
		case 'm':
			month = true // or minutes, beside hours or seconds
		case 'h', 's':
			clock = true
		case '0', '#', '?':
			if !date && !month && !clock {
				return asNumber // any letters that follow are a unit
			}
		}
	}
	switch {
	case date && clock:
		return asTimestamp
	case clock:
		return asTime
	case date || month:
		return asDate
	default:
		return asNumber
	}
}
