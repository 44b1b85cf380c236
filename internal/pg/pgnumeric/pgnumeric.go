// Package pgnumeric has what the encoder and the decoder of PostgreSQL's numeric
// must agree on.
//
// The binary format is four 16-bit words (the count of groups, the weight, the
// sign and the scale) and then groups of four decimal digits, the first of which
// is worth 10000^weight. Groups of zeros at either end may be left out.
package pgnumeric

// The values of the sign word.
const (
	Positive    = 0x0000
	Negative    = 0x4000
	NaN         = 0xC000
	Infinity    = 0xD000
	NegInfinity = 0xF000
)

const (
	modifierOffset = 4
	scaleBits      = 11 // with a sign
)

// Modifier returns the type modifier of numeric(precision, scale).
func Modifier(precision, scale int) int32 {
	return int32(precision<<16|scale&(1<<scaleBits-1)) + modifierOffset
}

// Digits is the inverse of [Modifier]. It returns zeros if none were declared.
func Digits(modifier int32) (precision, scale int) {
	if modifier < modifierOffset {
		return 0, 0
	}
	modifier -= modifierOffset
	return int(modifier >> 16), int(modifier << (32 - scaleBits) >> (32 - scaleBits))
}
