// Package outbuf is the pooled buffer that the writers append rows to.
package outbuf

import (
	"errors"
	"io"

	"github.com/decant-db/decant/pool/bytepool"
)

const (
	// spillAt is how much is gathered for one write.
	spillAt = 64 << 10
	// capacity leaves room for the row that crosses spillAt. A larger row
	// moves the buffer to the heap, once.
	capacity = 96 << 10
)

// ErrEnded is the error of using a Buffer after Release.
var ErrEnded = errors.New("the writer was finished or abandoned")

// A Buffer gathers output for a destination. Its first error is also the
// error of every later write, so that output never resumes after a gap.
type Buffer struct {
	// B is the output that has not been written yet. Append to it.
	B []byte

	dst    io.Writer
	pooled []byte
	err    error
}

// New returns an empty Buffer for dst. The caller must call Release.
func New(dst io.Writer) Buffer {
	pooled := bytepool.Get(capacity)
	return Buffer{B: pooled[:0], dst: dst, pooled: pooled}
}

// Spill writes the output if enough has gathered.
func (b *Buffer) Spill() error {
	if len(b.B) < spillAt {
		return b.err
	}
	return b.Flush()
}

// Flush writes the output.
func (b *Buffer) Flush() error {
	if b.err == nil && len(b.B) > 0 {
		_, b.err = b.dst.Write(b.B)
	}
	b.B = b.B[:0]
	return b.err
}

// Err returns the Buffer's first error.
func (b *Buffer) Err() error { return b.err }

// Fail records err, unless there is an earlier error, and returns the first.
func (b *Buffer) Fail(err error) error {
	if b.err == nil {
		b.err = err
	}
	return b.err
}

// Release drops any output and gives the memory back. A second call does
// nothing.
func (b *Buffer) Release() {
	bytepool.Put(b.pooled)
	*b = Buffer{err: ErrEnded}
}
