package deflate

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// An encoder compresses blocks. It carries nothing over from one to the next.
type encoder struct {
	tokenizer
	codes [1 << symbolBits]code
}

// appendBlock appends in[:size] as one block with its own codes, and then an
// empty stored block. That ends on a byte boundary, where any other block can
// follow, and can mark the end of the stream.
func (e *encoder) appendBlock(dst []byte, in *input, size int, final bool) []byte {
	tokens := e.tokenize(in, size)
	buildCodes(e.codes[:firstDistance], e.counts[:firstDistance])
	buildCodes(e.codes[firstDistance:symbolCount], e.counts[firstDistance:symbolCount])
	for symbol := range symbolCount {
		e.codes[symbol].withExtra = e.codes[symbol].length + uint8(extraBits(symbol))
	}

	w := e.writeHeader(bitWriter{out: dst})
	for chunk := range slices.Chunk(tokens, 4096) {
		w = e.writeTokens(w, chunk)
	}
	var last uint64
	if final {
		last = 1
	}
	w = w.write(last, 3)
	w = w.write(0, -w.count%8)
	return w.write(0xFFFF_0000, 32).out
}

// writeHeader describes the codes in the plainest way, with four bits for each
// length. A tighter form would save some hundred bytes a block.
func (e *encoder) writeHeader(w bitWriter) bitWriter {
	const dynamicCodes = 2
	w = w.write(dynamicCodes<<1, 3)
	w = w.write(firstDistance-257, 5).write(symbolCount-firstDistance-1, 5).write(19-4, 4)
	w = w.write(0, 3*3) // the three symbols that repeat a length are not used
	for range maxCodeLength + 1 {
		w = w.write(4, 3)
	}
	for _, c := range e.codes[:symbolCount] {
		w = w.write(uint64(bits.Reverse8(c.length)>>4), 4)
	}
	return w
}

// writeTokens writes two at a time, which is at most 56 bits.
func (e *encoder) writeTokens(w bitWriter, tokens []token) bitWriter {
	at, pending, count := len(w.out), w.pending, w.count
	room := 4*len(tokens) + 8 // for a whole word at the last position
	out := slices.Grow(w.out, room)[:at+room]
	for ; len(tokens) >= 2; tokens = tokens[2:] {
		first, firstCount := e.bitsOf(tokens[0])
		second, secondCount := e.bitsOf(tokens[1])
		pending |= (first | second<<(firstCount&63)) << (count & 63)
		count += firstCount + secondCount
		binary.LittleEndian.PutUint64(out[at:at+8], pending)
		at, pending, count = at+int(count/8), pending>>(count&56), count%8
	}
	w = bitWriter{out[:at], pending, count}
	if len(tokens) > 0 {
		w = w.write(e.bitsOf(tokens[0]))
	}
	return w
}

func (e *encoder) bitsOf(t token) (value uint64, count uint) {
	c := &e.codes[t&symbolMask]
	return uint64(c.bits) | uint64(t>>symbolBits)<<(c.length&15), uint(c.withExtra)
}

// A bitWriter appends bits, lowest first. Writing returns the new state.
type bitWriter struct {
	out     []byte
	pending uint64 // the bits of a byte that is not yet whole
	count   uint   // how many there are
}

func (w bitWriter) write(value uint64, count uint) bitWriter {
	w.pending |= value << w.count
	for w.count += count; w.count >= 8; w.count -= 8 {
		w.out, w.pending = append(w.out, byte(w.pending)), w.pending>>8
	}
	return w
}
