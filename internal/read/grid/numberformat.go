package grid

import (
	"math"
	"strings"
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
	class numberClass
	// digits is the width to which a format such as 00000 pads a code with zeros.
	digits uint8
}

// A Formatted is the format of one cell.
type Formatted struct {
	Column int
	Format *NumberFormat
}

// ParseNumberFormat reads a format code, such as "yyyy-mm-dd" or "#,##0.00".
func ParseNumberFormat(code string) *NumberFormat {
	if len(code) <= math.MaxUint8 && strings.Trim(code, "0") == "" {
		return &NumberFormat{digits: uint8(len(code))}
	}
	return &NumberFormat{class: classOfCode(code)}
}

// BuiltInFormat returns the format that Excel knows by its id alone.
func BuiltInFormat(id int) *NumberFormat { return &NumberFormat{class: classOfBuiltIn(id)} }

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

// classOfCode judges a format code by the letters of its first section.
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
