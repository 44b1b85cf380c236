package scan

import (
	"encoding/binary"
	"math/bits"
)

// A Word is eight bytes of text, which a parser tests at once.
//
// Its methods return marks: a high bit for each byte that passes. The first mark
// is exact, but a borrow may leave false ones after it.
type Word uint64

const ones, highs = 0x0101010101010101, 0x8080808080808080

// WordAt returns the eight bytes at data[at:].
func WordAt(data []byte, at int) Word { return Word(binary.LittleEndian.Uint64(data[at:])) }

// Equal marks the bytes that are c.
func (w Word) Equal(c byte) Word { return (w ^ ones*Word(c)).Below(1) }

// Below marks the bytes that are less than c, which is at most 128.
func (w Word) Below(c byte) Word { return (w - ones*Word(c)) &^ w & highs }

// NotDigit marks the bytes other than 0 to 9.
func (w Word) NotDigit() Word {
	values := w ^ ones*'0'
	return (values + ones*(0x80-10) | values) & highs
}

// NotASCII marks the bytes of longer characters.
func (w Word) NotASCII() Word { return w & highs }

// First returns the index of the first mark.
func (w Word) First() int { return bits.TrailingZeros64(uint64(w)) / 8 }
