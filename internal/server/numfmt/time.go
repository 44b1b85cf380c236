package numfmt

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"
)

// goLayouts gives the codes that mean one thing wherever they stand.
var goLayouts = map[string]string{
	"yy": "06", "yyyy": "2006", "mmm": "Jan", "mmmm": "January",
	"d": "2", "dd": "02", "ddd": "Mon", "dddd": "Monday",
	"s": "5", "ss": "05", "am/pm": "PM",
}

func formatTime(tokens []nfp.Token, t time.Time) (string, bool) {
	var codes []string
	for _, token := range tokens {
		if token.TType == nfp.TokenTypeDateTimes {
			codes = append(codes, strings.ToLower(token.TValue))
		}
	}
	var out strings.Builder
	next := 0
	for _, token := range tokens {
		text, ok := literal(token)
		switch token.TType {
		case nfp.TokenTypeDateTimes:
			text, ok = timePart(codes, next, t)
			next++
		case nfp.TokenTypeDecimalPoint, nfp.TokenTypeThousandsSeparator:
			text, ok = token.TValue, true
		}
		if !ok {
			return "", false
		}
		out.WriteString(text)
	}
	return out.String(), len(codes) > 0
}

// timePart gives the code at i. An m is the minute after an hour or before a
// second, and otherwise the month.
func timePart(codes []string, i int, t time.Time) (string, bool) {
	code := codes[i]
	var n int
	switch code {
	case "h", "hh":
		if n = t.Hour(); slices.Contains(codes, "am/pm") {
			n = (n+11)%12 + 1
		}
	case "m", "mm":
		if n = int(t.Month()); i > 0 && strings.HasPrefix(codes[i-1], "h") || i+1 < len(codes) && strings.HasPrefix(codes[i+1], "s") {
			n = t.Minute()
		}
	default:
		layout, known := goLayouts[code]
		return t.Format(layout), known
	}
	if len(code) == 2 && n < 10 {
		return "0" + strconv.Itoa(n), true
	}
	return strconv.Itoa(n), true
}
