package words

import (
	"slices"
	"testing"
)

// A name with two meanings can stop an import, so a new one must be noticed.
func TestFewNamesAreTwoMonths(t *testing.T) {
	var got []string
	for name, word := range index() {
		if len(word.Months) > 1 {
			got = append(got, name)
		}
		if word.Filler && word.Months != nil || word.True && word.False {
			t.Errorf("%s has meanings that cannot be told apart: %+v", name, word)
		}
	}
	slices.Sort(got)
	if want := []string{"lip", "lis", "listopada", "srp"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCaseAndAccentsDoNotMatter(t *testing.T) {
	for _, text := range []string{"März 2025", "MÄRZ 2025", "marz 2025", "Ma\u0308rz 2025", "Mär 2025"} {
		if word, rest := Cut([]byte(text)); len(word.Months) != 1 || word.Months[0].Number != 3 || string(rest) != " 2025" {
			t.Errorf("%s is %+v, and then %q", text, word, rest)
		}
	}
}
