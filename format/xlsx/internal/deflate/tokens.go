package deflate

import (
	"encoding/binary"
	"math/bits"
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

// A token is a byte, the end of the block, a length or a distance.
type token uint16

const (
	lengthTokens   = endOfBlock              // plus a length
	distanceTokens = lengthTokens + maxMatch // plus a distance
)

// An input has room to load a word at any position in a block. Positions are
// masked to it, which lets the compiler leave out bounds checks.
type input [blockSize + 8]byte

func (in *input) word(at int) uint64 {
	at &= blockSize - 1
	return binary.LittleEndian.Uint64(in[at : at+8])
}

// tokens are a block's, as little-endian bytes so that four can be stored at once.
type tokens []byte

const tokenSize = 2

// A tokenizer replaces repeated text by a length and a distance back.
type tokenizer struct {
	// lastSeen holds, by the hash of a word, the low bits of its last position.
	// lastSeenLong does so for two words, where the first was a repeat.
	lastSeen, lastSeenLong [1 << hashBits]uint16
	out                    [tokenSize*blockSize + 16]byte
}

// tokenize returns the tokens of in[:size], the last of which ends the block.
func (t *tokenizer) tokenize(in *input, size int) tokens {
	clear(t.lastSeen[:])
	clear(t.lastSeenLong[:])
	n, at, matchEnd := 0, 0, 0  // n counts the bytes of the tokens
	for at+2*minMatch <= size { // so that what lies beyond size decides nothing
		word := in.word(at)
		slot := &t.lastSeen[hash(word)]
		distance := int(uint16(at) - *slot)
		*slot = uint16(at)
		if word != in.word(at-distance) || uint(distance-1) >= maxDistance {
			// All eight bytes are stored, and those up to the next start are kept.
			out := t.room(n)
			binary.LittleEndian.PutUint64(out[:8], spread(uint32(word)))
			binary.LittleEndian.PutUint64(out[8:], spread(uint32(word>>32)))
			skip := nextStart(word)
			n, at = n+tokenSize*skip, at+skip
			continue
		}

		// The last </v></c> was in the cell before, but the last with the same
		// text after it, in the row above, goes on for longer.
		next := in.word(at + minMatch)
		slot = &t.lastSeenLong[hash(word+next)]
		farther := int(uint16(at) - *slot)
		*slot = uint16(at)
		difference := next ^ in.word(at+minMatch-distance)
		if difference != 0 && (word^in.word(at-farther))|(next^in.word(at+minMatch-farther)) == 0 && uint(farther-1) < maxDistance {
			distance, difference = farther, 0
		}
		length := minMatch
		for difference == 0 && length < maxMatch {
			length += 8
			difference = in.word(at+length) ^ in.word(at+length-distance)
		}
		length = min(length+bits.TrailingZeros64(difference)/8, maxMatch, size-at)
		// The repeat may have begun among the bytes that were skipped.
		for at > max(matchEnd, distance) && length < maxMatch && in[(at-1)&(blockSize-1)] == in[(at-1-distance)&(blockSize-1)] {
			n, at, length = n-tokenSize, at-1, length+1
		}
		binary.LittleEndian.PutUint32(t.room(n)[:], uint32(lengthTokens+length)|uint32(distanceTokens+distance)<<16)
		n, at = n+2*tokenSize, at+length
		matchEnd = at
	}
	out := t.out[:n]
	for _, c := range in[at:size] {
		out = append(out, c, 0)
	}
	return binary.LittleEndian.AppendUint16(out, endOfBlock)
}

func hash(word uint64) uint64 { return word * 0x9E3779B185EBCA87 >> (64 - hashBits) }

// room returns that for eight tokens from an offset.
func (t *tokenizer) room(offset int) *[8 * tokenSize]byte {
	return (*[8 * tokenSize]byte)(t.out[offset&(tokenSize*blockSize-1):])
}

// spread returns the tokens of four bytes.
func spread(four uint32) uint64 {
	x := (uint64(four) | uint64(four)<<16) & 0x0000FFFF_0000FFFF
	return (x | x<<8) & 0x00FF00FF_00FF00FF
}

// nextStart returns how far it is from a word's first byte to the next at which
// a repeat is likely to start, or 8. That is at a space, a quote, a tag, an @, or
// a character outside ASCII. Looking inside words and numbers finds little more,
// and takes most of the time.
func nextStart(word uint64) int {
	const ones, highs = 0x01010101_01010101, 0x80808080_80808080
	rest := word >> 8 // the zero that comes in is a start too
	// Taking n from a byte sets its top bit if the byte was less than n.
	below := (rest - ones*('"'+1)) | (rest ^ ones*'<' - ones) | (rest ^ ones*'@' - ones)
	starts := (below&^rest | rest&(rest<<1)) & highs
	return 1 + bits.TrailingZeros64(starts)/8
}
