// Package byteset finds the bytes of a text that need escaping.
//
// bytes.IndexAny would do, but builds its set anew on every call.
package byteset

// A Set is a set of byte values.
type Set [256]uint8

// Of returns the set of the bytes for which member is true.
func Of(member func(c byte) bool) *Set {
	var s Set
	for c := range s {
		if member(byte(c)) {
			s[c] = 1
		}
	}
	return &s
}

// Span returns the length of the longest prefix of b with no byte in s.
func (s *Set) Span(b []byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 { // one branch for eight bytes
		if s.hasAny((*[8]byte)(b[i:])) {
			break
		}
	}
	// The last eight cover what is left, with no loop whose end is hard to predict.
	if last := len(b) - 8; 0 <= last && last < i && !s.hasAny((*[8]byte)(b[last:])) {
		return len(b)
	}
	for i < len(b) && s[b[i]] == 0 {
		i++
	}
	return i
}

func (s *Set) hasAny(w *[8]byte) bool {
	return s[w[0]]|s[w[1]]|s[w[2]]|s[w[3]]|s[w[4]]|s[w[5]]|s[w[6]]|s[w[7]] != 0
}
