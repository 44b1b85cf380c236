package jsonstring_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/decant-db/decant/internal/value/jsonstring"
)

func FuzzAStringReadsBackAsItWasWritten(f *testing.F) {
	for _, seed := range []string{"", "plain", "\"\\/\b\f\n\r\t\x00\x1f\x7f", "Zürich 東京 😀", "\xff\xc3", "\ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, repaired := jsonstring.Append(nil, []byte(text))
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || got != string([]rune(text)) || repaired == utf8.ValidString(text) {
			t.Errorf("%q became %s, which reads as %q; repaired %v, error %v", text, quoted, got, repaired, err)
		}
	})
}

func TestUnescapeReadsOneEscape(t *testing.T) {
	for text, want := range map[string]struct {
		r    rune
		size int
	}{
		`\n"`:          {'\n', 2},
		`\/`:           {'/', 2},
		`\u00E9x`:      {'é', 6},
		`\ufffd`:       {utf8.RuneError, 6},
		`\ud83d\ude00`: {'😀', 12},
		`\ud83d\u0041`: {jsonstring.HalfPair, 6},
		`\ude00`:       {jsonstring.HalfPair, 6},
		`\`:            {jsonstring.Malformed, 0},
		`\x41`:         {jsonstring.Malformed, 0},
		`\u12`:         {jsonstring.Malformed, 0},
		`\u12g4`:       {jsonstring.Malformed, 0},
	} {
		if r, size := jsonstring.Unescape([]byte(text)); r != want.r || size != want.size {
			t.Errorf("%s gave %d in %d bytes, want %d in %d", text, r, size, want.r, want.size)
		}
	}
}
