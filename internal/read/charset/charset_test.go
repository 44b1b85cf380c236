package charset

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadTextDropsAMarkAndCountsWhatIsDecoded(t *testing.T) {
	for input, want := range map[string]string{
		"":                             "",
		"é":                            "é",
		"\xef\xbb\xbfab":               "ab",
		"\xff\xfea\x00b\x00c\x00":      "abc",
		"\xfe\xff\x00a\x00b\x00c\x00d": "abc",
		"a\xe9":                        "a\xe9",
	} {
		if got, err := ReadText(iotest.OneByteReader(strings.NewReader(input)), 3); got != want || err != nil {
			t.Errorf("%q gives %q and %v, want %q", input, got, err, want)
		}
	}
}
