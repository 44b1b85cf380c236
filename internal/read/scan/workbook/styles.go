package workbook

import (
	"math"
	"strings"

	"github.com/decant-db/decant/internal/read/scan/xmlscan"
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

// A numberFormat is what matters here of a cell's style.
type numberFormat struct {
	class numberClass
	// digits is the width to which a format such as 00000 pads a code with zeros.
	digits uint8
}

func formatOfCode(code string) numberFormat {
	if len(code) <= math.MaxUint8 && strings.Trim(code, "0") == "" {
		return numberFormat{digits: uint8(len(code))}
	}
	return numberFormat{class: classOfCode(code)}
}

func (b *Book) readStyles(name string) error {
	if name == "" {
		return nil
	}
	custom := map[int]numberFormat{}
	var formats []int
	err := b.eachElement(name, MaxIndexBytes, func(x *xmlscan.Scanner) error {
		// Other lists hold numFmt and xf elements too, which cells do not use.
		list := string(x.Name())
		if list != "numFmts" && list != "cellXfs" {
			return nil
		}
		for depth := x.Depth(); ; {
			if more, err := x.Child(depth); !more {
				return err
			}
			id, _ := leadingInt(x.Attr("numFmtId"))
			switch string(x.Name()) {
			case "numFmt":
				custom[id] = formatOfCode(x.AttrString("formatCode"))
			case "xf":
				formats = append(formats, id)
			case "Choice": // its Fallback is the same entry again
				if err := x.Skip(); err != nil {
					return err
				}
			}
		}
	})
	for _, id := range formats {
		format, ok := custom[id]
		if !ok {
			format.class = classOfBuiltIn(id)
		}
		b.styles = append(b.styles, format)
	}
	return err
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
