package gzippool

import (
	"bufio"
	"bytes"
	stdgzip "compress/gzip"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/decant-db/decant/pool/objpool"
)

// readAhead is the size of the buffer put before a source that has none.
const readAhead = 32 << 10

// A decoder is the pooled part of a Reader.
type decoder struct {
	codec decompressor           `pool:"keep"`
	home  *objpool.Pool[decoder] `pool:"keep"`

	buffered *bufio.Reader `pool:"keep"` // made on first need
	memory   bytes.Reader  `pool:"keep"` // the source of the Append functions; empty when idle
	probe    [1]byte       `pool:"keep"`
}

type decompressor interface {
	io.Reader
	Reset(io.Reader) error
}

// inflater gives a flate reader the Reset method of a gzip reader.
type inflater struct{ io.Reader }

func (f inflater) Reset(src io.Reader) error { return f.Reader.(flate.Resetter).Reset(src, nil) }

var (
	gzipDecoders = newDecoders("gzippool.gzip.reader", func() decompressor {
		return new(gzip.Reader)
	})
	flateDecoders = newDecoders("gzippool.flate.reader", func() decompressor {
		return inflater{flate.NewReader(new(bytes.Reader))}
	})
)

func newDecoders(name string, newCodec func() decompressor) *objpool.Pool[decoder] {
	var decoders *objpool.Pool[decoder]
	decoders = objpool.New(objpool.Config[decoder]{Name: name, New: func() *decoder {
		return &decoder{codec: newCodec(), home: decoders}
	}})
	return decoders
}

// open starts a stream. For gzip it reads the header.
func (d *decoder) open(src io.Reader) error {
	if src == nil {
		src = nilSource{}
	}
	if _, ok := src.(io.ByteReader); !ok {
		if d.buffered == nil {
			d.buffered = bufio.NewReaderSize(nil, readAhead)
		}
		d.buffered.Reset(src)
		src = d.buffered
	}
	err := d.codec.Reset(src)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // no input is not a stream of no bytes
	}
	return err
}

// nilSource stands in for a nil source, to make reading it an error.
type nilSource struct{}

func (nilSource) Read([]byte) (int, error) { return 0, errors.New("gzippool: the source is nil") }

// Reset lets go of the source.
func (d *decoder) Reset() {
	d.memory.Reset(nil)
	if d.buffered != nil {
		d.buffered.Reset(nil)
	}
	// A gzip reader passes a new source on to its inflater only after a good
	// header, but takes nil to mean that both should forget the old one.
	if z, ok := d.codec.(*gzip.Reader); ok {
		_ = z.Reset(nil)
	} else {
		_ = d.codec.Reset(&d.memory)
	}
}

// A Reader decompresses one stream with a pooled decompressor, which Close gives
// back. The Reader itself is never reused, so nothing done to it afterwards can
// reach another stream. It sets no limit on the size of the output.
//
// Unless the source is an io.ByteReader, the Reader may read past the end of
// the stream. A Reader is not safe for concurrent use, and must not be copied.
type Reader struct {
	dec *decoder // nil once closed
}

// NewReader returns a Reader of the gzip stream in src, or of several in a row.
// It reads the header, and if that fails there is nothing to close. An empty
// src is io.ErrUnexpectedEOF.
func NewReader(src io.Reader) (*Reader, error) {
	dec := gzipDecoders.Get()
	if err := dec.open(src); err != nil {
		gzipDecoders.Put(dec)
		return nil, err
	}
	return &Reader{dec}, nil
}

// NewFlateReader returns a Reader of the raw DEFLATE stream in src.
func NewFlateReader(src io.Reader) *Reader {
	dec := flateDecoders.Get()
	_ = dec.open(src) // there is no header to be wrong
	return &Reader{dec}
}

// Header returns the header of the gzip stream, or of the first if
// there are several in a row. It is zero for a flate stream, and after Close.
// The result is the caller's to keep. Name comes from the stream's author, so do
// not use it as a path unchecked.
func (r *Reader) Header() stdgzip.Header {
	if r.dec != nil {
		if z, ok := r.dec.codec.(*gzip.Reader); ok {
			return stdgzip.Header(z.Header)
		}
	}
	return stdgzip.Header{}
}

// Read decompresses into p. A stream that is cut short ends with
// io.ErrUnexpectedEOF. A gzip stream's checksum is verified at its end, so
// trust the data only once Read has returned io.EOF.
func (r *Reader) Read(p []byte) (int, error) {
	if r.dec == nil {
		return 0, ErrClosed
	}
	return r.dec.codec.Read(p)
}

// Close gives the decompressor back. It does not close the source. It may be
// called again, and always returns nil: Read reports what is wrong with a stream.
func (r *Reader) Close() error {
	if dec := r.dec; dec != nil {
		r.dec = nil
		dec.home.Put(dec)
	}
	return nil
}
