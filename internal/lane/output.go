package lane

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/decant-db/decant/pool/gzippool"
)

// chunkBytes is how much a Part compresses at a time. A chunk cannot refer back
// to the one before it, so a smaller one would make the file larger.
const chunkBytes = 512 << 10

// From RFC 1952 and RFC 1951.
const (
	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x04\xff" // deflate, no name or time, fastest, unknown system
	finalBlock = "\x01\x00\x00\xff\xff"                     // stored and empty
)

// An Output is one stream that several goroutines write, each through a [Part].
//
// With gzip, each Part compresses its own chunks, and the Output joins them into
// one gzip member. A member for each chunk would be simpler, but such a file
// looks whole wherever it is cut between two.
type Output struct {
	gzip bool

	mu      sync.Mutex
	dst     io.Writer
	err     error // the first, after which nothing is written
	started bool
	crc     uint32 // of the plain bytes
	size    uint32 // of the plain bytes, modulo 2³²
}

// NewOutput returns an Output to dst, which it calls from one goroutine at a time.
func NewOutput(dst io.Writer, gzip bool) *Output { return &Output{dst: dst, gzip: gzip} }

// write adds encoded, which is plain itself or its deflate blocks.
func (o *Output) write(plain, encoded []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.gzip {
		if !o.started {
			_, o.err = io.WriteString(o.dst, gzipHeader)
		}
		o.started, o.crc, o.size = true, crc32.Update(o.crc, crc32.IEEETable, plain), o.size+uint32(len(plain))
	}
	if o.err == nil {
		_, o.err = o.dst.Write(encoded)
	}
	return o.err
}

// Do calls f while nothing is being written to the destination.
func (o *Output) Do(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

// Finish marks the stream as whole, once every Part is flushed.
func (o *Output) Finish() error {
	if !o.gzip {
		return o.err
	}
	return o.write(nil, binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(finalBlock), o.crc), o.size))
}

// A Part writes to an Output. The bytes of one Write stay together, and those of
// one Part stay in order. It is safe for concurrent use.
type Part struct {
	out *Output

	mu         sync.Mutex
	plain      []byte
	compressed bytes.Buffer
}

// NewPart returns a Part, which must be flushed at its end.
func (o *Output) NewPart() *Part { return &Part{out: o} }

func (p *Part) Write(b []byte) (int, error) {
	var err error
	if p.out.gzip {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.plain = append(p.plain, b...); len(p.plain) >= chunkBytes {
			err = p.compress()
		}
	} else {
		err = p.out.write(b, b)
	}
	if err != nil {
		return 0, err
	}
	return len(b), nil
}

// Flush passes on all that was written.
func (p *Part) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.plain) == 0 {
		return nil
	}
	return p.compress()
}

func (p *Part) compress() error {
	plain := p.plain
	p.plain = p.plain[:0]
	p.compressed.Reset()
	blocks, err := gzippool.NewFlateWriter(&p.compressed, gzippool.BestSpeed)
	if err != nil {
		return err
	}
	defer blocks.Abandon() // leaves out the final block
	if _, err := blocks.Write(plain); err != nil {
		return err
	}
	if err := blocks.Flush(); err != nil { // ends on a byte boundary, where any chunk can follow
		return err
	}
	return p.out.write(plain, p.compressed.Bytes())
}
