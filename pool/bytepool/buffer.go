package bytepool

import (
	"errors"
	"fmt"
	"io"
	"math"
)

// A Buffer is a growing run of bytes in pooled memory. When it outgrows one
// slice it takes a larger one and gives the old one back. The zero value is
// empty and ready for use; call Release when done with it.
//
// A Buffer is not safe for concurrent use, and must not be copied once used.
type Buffer struct {
	_    noCopy
	b    []byte
	read int // how much of b has been read, and is no longer part of the contents
}

// noCopy makes go vet report copies of the struct that holds it.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// minRead is the least room that ReadFrom makes when the buffer is full.
const minRead = 512

// Len returns the number of bytes in the buffer.
func (b *Buffer) Len() int { return len(b.b) - b.read }

// Cap returns the number of bytes that the buffer can hold without growing.
func (b *Buffer) Cap() int { return cap(b.b) - b.read }

// Bytes returns the contents. The slice is borrowed: it is valid only until the
// next call that changes the buffer.
func (b *Buffer) Bytes() []byte { return b.b[b.read:] }

// String returns a copy of the contents, which is safe to keep.
func (b *Buffer) String() string { return string(b.Bytes()) }

// AvailableBuffer returns an empty slice over the buffer's spare room, to be
// appended to and passed straight to Write.
func (b *Buffer) AvailableBuffer() []byte { return b.b[len(b.b):] }

// Reset empties the buffer and keeps its memory.
func (b *Buffer) Reset() { b.b, b.read = b.b[:0], 0 }

// Release empties the buffer and gives its memory back. The buffer may be used
// again, and a second Release is harmless.
func (b *Buffer) Release() {
	Put(b.b)
	b.b, b.read = nil, 0
}

// Grow makes room for n more bytes. It panics if n is negative or absurd.
func (b *Buffer) Grow(n int) {
	if n < 0 || n > math.MaxInt-len(b.b) {
		panic(fmt.Sprintf("bytepool: cannot grow a Buffer by %d bytes", n))
	}
	Put(b.reserve(n))
}

// reserve makes room for n more bytes. If that moves the contents, it returns
// their old slice, for the caller to Put once nothing points into it.
func (b *Buffer) reserve(n int) (old []byte) {
	if n <= cap(b.b)-len(b.b) {
		return nil
	}
	contents := b.Bytes()
	size := max(len(contents)+n, 2*b.Cap())
	if len(contents)+n <= MaxSize {
		size = min(size, MaxSize)
	}
	old = b.b
	b.b, b.read = Get(size)[:len(contents)], 0
	copy(b.b, contents)
	return old
}

// Write appends p, which may be part of the buffer itself. It never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	old := b.reserve(len(p))
	b.b = append(b.b, p...)
	if old != nil {
		Put(old)
	}
	return len(p), nil
}

// WriteString appends s. It never fails.
func (b *Buffer) WriteString(s string) (int, error) {
	if len(s) > cap(b.b)-len(b.b) {
		b.Grow(len(s))
	}
	b.b = append(b.b, s...)
	return len(s), nil
}

// WriteByte appends c. It never fails.
func (b *Buffer) WriteByte(c byte) error {
	if len(b.b) == cap(b.b) {
		b.Grow(1)
	}
	b.b = append(b.b, c)
	return nil
}

// ReadFrom appends everything that r has, and keeps what it read before any
// error. It sets no limit: wrap input that you do not trust in io.LimitReader.
func (b *Buffer) ReadFrom(r io.Reader) (int64, error) {
	start := b.Len()
	for {
		if len(b.b) == cap(b.b) {
			b.Grow(minRead)
		}
		n, err := r.Read(b.b[len(b.b):cap(b.b)])
		if n < 0 {
			return int64(b.Len() - start), errNegativeRead
		}
		b.b = b.b[:len(b.b)+n]
		if err == io.EOF {
			return int64(b.Len() - start), nil
		}
		if err != nil {
			return int64(b.Len() - start), err
		}
	}
}

var errNegativeRead = errors.New("bytepool: the reader returned a negative count")

// Read moves bytes from the front of the buffer to p. It returns io.EOF if the
// buffer is empty and p is not.
func (b *Buffer) Read(p []byte) (int, error) {
	if b.Len() == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	n := copy(p, b.Bytes())
	b.read += n
	if b.Len() == 0 {
		b.Reset()
	}
	return n, nil
}

// WriteTo writes the contents to w, and removes from the buffer what w took.
func (b *Buffer) WriteTo(w io.Writer) (int64, error) {
	if b.Len() == 0 {
		return 0, nil
	}
	n, err := w.Write(b.Bytes())
	b.b, b.read = append(b.b[:0], b.Bytes()[n:]...), 0
	if err == nil && b.Len() > 0 {
		err = io.ErrShortWrite
	}
	return int64(n), err
}
