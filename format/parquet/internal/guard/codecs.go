package guard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/decant-db/decant/pool/gzippool"
)

var errLongerThanClaimed = errors.New("it holds more than its header says")

// A boundedCodec decodes into the buffer that it is given, which has the size
// that the page's header claims. The library's own codecs would grow it.
type boundedCodec struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

func (c boundedCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a page of NULLs alone
		return dst[:0], nil
	}
	return c.decode(dst[:cap(dst)], src)
}

func boundedCodecs() []compress.Codec {
	return []compress.Codec{
		boundedCodec{&parquet.Snappy, decodeSnappy},
		boundedCodec{&parquet.Zstd, decodeZstd},
		boundedCodec{&parquet.Gzip, decodeGzip},
		boundedCodec{&parquet.Brotli, decodeBrotli},
		boundedCodec{&parquet.Lz4Raw, decodeLZ4},
		boundedCodec{hadoopLZ4{&parquet.Lz4Raw}, decodeHadoopLZ4},
	}
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if n, err := snappy.DecodedLen(src); err == nil && n > len(dst) {
		return nil, errLongerThanClaimed
	}
	return snappy.Decode(dst, src)
}

// zstdDecoder is safe for concurrent use, and starts no goroutine.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}

func decodeGzip(dst, src []byte) ([]byte, error) {
	r, err := gzippool.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readInto(dst, r)
}

func decodeBrotli(dst, src []byte) ([]byte, error) {
	return readInto(dst, brotli.NewReader(bytes.NewReader(src)))
}

func decodeLZ4(dst, src []byte) ([]byte, error) {
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:n], err
}

// hadoopLZ4 names the codec that Spark calls lz4, which the library lacks.
type hadoopLZ4 struct{ compress.Codec }

func (hadoopLZ4) CompressionCodec() format.CompressionCodec { return format.Lz4 }

// decodeHadoopLZ4 reads frames that each give their plain length, and then LZ4
// blocks up to that, each after its own length.
func decodeHadoopLZ4(dst, src []byte) ([]byte, error) {
	s, n := skipper{rest: src}, 0
	length := func() uint64 {
		if b := s.take(4); len(b) == 4 {
			return uint64(binary.BigEndian.Uint32(b))
		}
		return 0
	}
	for len(s.rest) > 0 {
		for end := uint64(n) + length(); uint64(n) < end && s.err == nil; {
			block, err := decodeLZ4(dst[n:], s.take(length()))
			if err != nil {
				return nil, err
			}
			n += len(block)
		}
	}
	return dst[:n], s.err
}

// readInto reads r to its end, which must come within dst.
func readInto(dst []byte, r io.Reader) ([]byte, error) {
	var extra [1]byte
	for n := 0; n <= len(dst); {
		room := dst[n:]
		if len(room) == 0 {
			room = extra[:]
		}
		read, err := r.Read(room)
		if n += read; err == io.EOF && n <= len(dst) {
			return dst[:n], nil
		} else if err != nil && err != io.EOF {
			return nil, err
		}
	}
	return nil, errLongerThanClaimed
}
