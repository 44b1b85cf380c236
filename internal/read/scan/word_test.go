package scan

import "testing"

func TestNotDigitFindsTheFirstOtherByte(t *testing.T) {
	for at := range 8 {
		for c := range 256 {
			text, want := []byte("09182736"), at
			if text[at] = byte(c); '0' <= c && c <= '9' {
				want = 8
			}
			if got := WordAt(text, 0).NotDigit().First(); got != want {
				t.Errorf("in %q it is at %d, want %d", text, got, want)
			}
		}
	}
}
