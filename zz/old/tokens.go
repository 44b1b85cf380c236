package deflate

import (
	"encoding/binary"
	"math/bits"
)

// The symbols of RFC 1951, with its two alphabets laid end to end: bytes, the
// end of the block and lengths in the first, and distances in the second.
const (
	endOfBlock    = 256
	firstLength   = 257
	firstDistance = 286
	symbolCount   = firstDistance + 30
)

const (
	// minMatch is one word, so that finding a match takes one comparison.
	// Shorter ones save little in markup.
	minMatch = 8
	// maxMatch is one less than the format's, which has a symbol to itself.
	maxMatch    = 257
	maxDistance = 32 << 10
	hashBits    = 13
)

// A token is a symbol, below the extra bits that follow its code.
type token uint32

const (
	symbolBits = 9
	symbolMask = 1<<symbolBits - 1
)

// An input has room to load a word at any position in a block. Positions are
// masked to it, which lets the compiler leave out bounds checks.
type input [blockSize + 8]byte

func (in *input) word(at int) uint64 {
	at &= blockSize - 1
	return binary.LittleEndian.Uint64(in[at : at+8])
}

// A tokenizer replaces repeated text by a length and a distance back.
type tokenizer struct {
	// lastSeen holds, by the hash of a word, the low bits of its last position.
	lastSeen [1 << hashBits]uint16
	counts   [1 << symbolBits]uint32 // by symbol
	tokens   [blockSize + 1]token
}

// tokenize returns the tokens of in[:size], the last of which ends the block.
func (t *tokenizer) tokenize(in *input, size int) []token {
	clear(t.lastSeen[:])
	clear(t.counts[:])
	n, at := 0, 0
	emit := func(tok token) {
		t.tokens[n] = tok
		t.counts[tok&symbolMask]++
		n++
	}
	for at+minMatch <= size {
		word := in.word(at)
		slot := &t.lastSeen[word*0x9E3779B185EBCA87>>(64-hashBits)]
		distance := int(uint16(at) - *slot)
		*slot = uint16(at)
		if word != in.word(at-distance) || uint(distance-1) >= maxDistance {
			emit(token(byte(word)))
			at++
			continue
		}

		length := minMatch
		difference := in.word(at+length) ^ in.word(at+length-distance)
		for difference == 0 && length < maxMatch {
			length += 8
			difference = in.word(at+length) ^ in.word(at+length-distance)
		}
		length = min(length+bits.TrailingZeros64(difference)/8, maxMatch, size-at)
		emit(rangeToken(firstLength, uint(length-3), lengthPrecision))
		emit(rangeToken(firstDistance, uint(distance-1), distancePrecision))
		at += length
	}
	for _, c := range in[at:size] {
		emit(token(c))
	}
	emit(endOfBlock)
	return t.tokens[:n]
}

// Lengths and distances are coded like floats: a symbol stands for the place of
// the value's top bit and for so many bits after it, and the rest are extra.
const (
	lengthPrecision   = 2
	distancePrecision = 1
)

func rangeToken(first, value, precision uint) token {
	extra := uint(bits.Len(value>>(precision+1))) & 15
	return token(first + extra<<precision + value>>extra | value&(1<<extra-1)<<symbolBits)
}

// extraBits returns how many bits follow a symbol's code.
func extraBits(symbol int) int {
	switch {
	case symbol >= firstDistance:
		return max((symbol-firstDistance)>>distancePrecision-1, 0)
	case symbol >= firstLength:
		return max((symbol-firstLength)>>lengthPrecision-1, 0)
	default:
		return 0
	}
}
