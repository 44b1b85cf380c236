package gzippool

import (
	stdgzip "compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/decant-db/decant/pool/objpool"
)

// Compression levels, as in compress/flate. The levels between BestSpeed and
// BestCompression are valid too.
const (
	HuffmanOnly        = flate.HuffmanOnly
	DefaultCompression = flate.DefaultCompression
	NoCompression      = flate.NoCompression
	BestSpeed          = flate.BestSpeed
	BestCompression    = flate.BestCompression
)

// ErrClosed is the error of using a Reader or Writer after Close or Abandon.
var ErrClosed = errors.New("gzippool: the stream is closed")

// An encoder is the pooled part of a Writer. Its codec always writes to the
// encoder, so that changing the destination does not take another Reset, which
// at high levels clears large tables.
type encoder struct {
	codec compressor             `pool:"keep"`
	home  *objpool.Pool[encoder] `pool:"keep"`

	dst io.Writer
	out []byte // the destination if dst is nil
}

type compressor interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

func (e *encoder) Write(p []byte) (int, error) {
	if e.dst == nil {
		e.out = append(e.out, p...)
		return len(p), nil
	}
	return e.dst.Write(p)
}

func (e *encoder) Reset() {
	e.dst, e.out = nil, nil
	e.codec.Reset(e)
}

// encoders has a pool for each level of one format.
type encoders [BestCompression - HuffmanOnly + 1]*objpool.Pool[encoder]

var (
	gzipEncoders  = newEncoders("gzippool.gzip.writer", gzip.NewWriterLevel)
	flateEncoders = newEncoders("gzippool.flate.writer", flate.NewWriter)
)

func newEncoders[C compressor](name string, newCodec func(io.Writer, int) (C, error)) *encoders {
	pools := new(encoders)
	for i := range pools {
		pools[i] = objpool.New(objpool.Config[encoder]{Name: name, New: func() *encoder {
			e := &encoder{home: pools[i]}
			e.codec, _ = newCodec(e, HuffmanOnly+i) // only a bad level fails
			return e
		}})
	}
	return pools
}

func (pools *encoders) get(level int) (*encoder, error) {
	if level < HuffmanOnly || level > BestCompression {
		return nil, fmt.Errorf("gzippool: compression level %d is not between %d and %d", level, HuffmanOnly, BestCompression)
	}
	return pools[level-HuffmanOnly].Get(), nil
}

// A Writer compresses one stream with a pooled compressor. End it with Close or
// Abandon, either of which gives the compressor back. The Writer itself is
// never reused, so nothing done to it afterwards can reach another stream.
//
// A Writer is not safe for concurrent use, and must not be copied.
type Writer struct {
	enc     *encoder // nil once ended
	err     error    // what Close returns once ended
	started bool     // the header has been written
}

// NewWriter returns a Writer of a gzip stream to dst.
func NewWriter(dst io.Writer, level int) (*Writer, error) {
	return newWriter(gzipEncoders, dst, level)
}

// NewFlateWriter returns a Writer of a raw DEFLATE stream, such as a zip entry
// holds, to dst.
func NewFlateWriter(dst io.Writer, level int) (*Writer, error) {
	return newWriter(flateEncoders, dst, level)
}

func newWriter(pools *encoders, dst io.Writer, level int) (*Writer, error) {
	if dst == nil {
		return nil, errors.New("gzippool: the destination is nil")
	}
	enc, err := pools.get(level)
	if err != nil {
		return nil, err
	}
	enc.dst = dst
	return &Writer{enc: enc}, nil
}

// SetHeader sets the fields of a gzip stream's header. It fails once Write or
// Flush has been called, and for a flate stream. A field that gzip cannot hold,
// such as a name outside Latin-1, fails the first write.
func (w *Writer) SetHeader(h stdgzip.Header) error {
	if w.enc == nil {
		return ErrClosed
	}
	z, ok := w.enc.codec.(*gzip.Writer)
	switch {
	case !ok:
		return errors.New("gzippool: a flate stream has no header")
	case w.started:
		return errors.New("gzippool: the header has been written: call SetHeader before Write and Flush")
	}
	z.Header = gzip.Header(h)
	return nil
}

// Write compresses p. The output may be held back until Flush or Close.
func (w *Writer) Write(p []byte) (int, error) {
	if w.enc == nil {
		return 0, ErrClosed
	}
	w.started = true
	return w.enc.codec.Write(p)
}

// Flush writes out everything so far, ending on a byte boundary, so that a
// reader can decompress all of it. The stream stays open.
func (w *Writer) Flush() error {
	if w.enc == nil {
		return ErrClosed
	}
	w.started = true
	return w.enc.codec.Flush()
}

// Close finishes the stream and gives the compressor back, even if it fails. It
// does not close the destination. A second Close does nothing, and returns what
// the first did. After Abandon, Close returns [ErrClosed].
func (w *Writer) Close() error {
	if w.enc != nil {
		w.end(w.enc.codec.Close())
	}
	return w.err
}

// Abandon gives the compressor back and writes nothing more. The output lacks
// its final block and trailer, so a reader reports it as cut short. Abandon
// does nothing after Close or Abandon, which makes it the call to defer.
func (w *Writer) Abandon() {
	if w.enc != nil {
		w.end(ErrClosed)
	}
}

func (w *Writer) end(err error) {
	enc := w.enc
	w.enc, w.err = nil, err
	enc.home.Put(enc)
}
