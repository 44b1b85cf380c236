package pgbind

import (
	"reflect"
	"strings"
)

// Blocks start small, so that a result of one row keeps little alive, and
// double up to maxBlock. A value over maxShared has its own allocation.
const (
	minBlock  = 128
	maxBlock  = 16 << 10
	maxShared = maxBlock / 4
)

// nextBlock returns the size of the block that follows one of the given size.
func nextBlock(last, need int) int { return max(min(2*last, maxBlock), minBlock, need) }

// blocks hands out copies of text and bytes, many from one allocation.
type blocks struct {
	text  strings.Builder // whose strings share its buffer, and are never overwritten
	bytes []byte
}

func (b *blocks) copyString(src []byte) string {
	if len(src) == 0 || len(src) > maxShared {
		return string(src)
	}
	if last := b.text.Cap(); len(src) > last-b.text.Len() {
		b.text.Reset()
		b.text.Grow(nextBlock(last, len(src)))
	}
	start := b.text.Len()
	b.text.Write(src)
	return b.text.String()[start:]
}

// copyBytes leaves the copy no spare capacity, so that an append to it cannot
// reach its neighbour.
func (b *blocks) copyBytes(src []byte) []byte {
	if len(src) == 0 || len(src) > maxShared {
		return append([]byte{}, src...)
	}
	if last := cap(b.bytes); len(src) > last-len(b.bytes) {
		b.bytes = make([]byte, 0, nextBlock(last, len(src)))
	}
	start := len(b.bytes)
	b.bytes = append(b.bytes, src...)
	return b.bytes[start:len(b.bytes):len(b.bytes)]
}

// A slab hands out the targets of one column's pointers, many from one
// allocation.
type slab struct {
	block     reflect.Value // a slice
	used, len int
}

// copy returns a pointer to a copy of v.
func (s *slab) copy(v reflect.Value) reflect.Value {
	if s.used == s.len {
		size := int(v.Type().Size())
		s.used, s.len = 0, nextBlock(s.len*size, size)/size
		s.block = reflect.MakeSlice(reflect.SliceOf(v.Type()), s.len, s.len)
	}
	target := s.block.Index(s.used)
	s.used++
	target.Set(v)
	return target.Addr()
}
