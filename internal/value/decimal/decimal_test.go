package decimal_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/value/decimal"
)

func FuzzSplitAcceptsExactlyJSONNumbers(f *testing.F) {
	for _, seed := range []string{"", "-", "0", "-0.50", "01", "1.", ".5", "1e", "1e+", "1E-05", "1e+1x", "NaN", "1 ", "12345678901234567890.1e400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts, ok := decimal.Split([]byte(text))
		if want := json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == ""; ok != want {
			t.Fatalf("%q: got %t, want %t", text, ok, want)
		}
		joined := string(parts.Whole) + string(parts.Fraction) + string(parts.Exponent)
		bare, negative := strings.CutPrefix(strings.NewReplacer(".", "", "e", "", "E", "").Replace(text), "-")
		if ok && (joined != bare || parts.Negative != negative) {
			t.Fatalf("%q came apart as %+v", text, parts)
		}
	})
}
