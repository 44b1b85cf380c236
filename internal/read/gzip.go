package read

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/decant-db/decant/internal/read/scan"
)

// Limits on what a file may unpack to. Tables seldom shrink more than fiftyfold.
const (
	maxUnpacked = 256 << 30
	maxRatio    = 500
	ratioFrom   = 1 << 30
)

func overUnpacked(unpacked, packed int64) bool {
	return unpacked > maxUnpacked || unpacked > ratioFrom && unpacked > maxRatio*packed
}

func errUnpacked(what string) error {
	return scan.CodeOverLimit.Errorf("the %s unpacks to over %d times its size, or to over %d GiB; if that is right, unpack it first",
		what, maxRatio, maxUnpacked>>30)
}

// A gunzipper unpacks gzip within those limits.
type gunzipper struct {
	packed countingReader
	reader *gzip.Reader
	size   int64
}

func (g *gunzipper) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		g.reader, err = gzip.NewReader(bufio.NewReaderSize(&g.packed, 64<<10))
	}
	if err == nil {
		n, err = g.reader.Read(p)
	}
	g.size += int64(n)
	switch {
	case overUnpacked(g.size, g.packed.count):
		return 0, errUnpacked("gzip file")
	case err != nil && !errors.Is(err, io.EOF):
		return n, scan.CodeDamaged.Errorf("the gzip file is cut off or damaged; get it again: %w", err)
	default:
		return n, err
	}
}

type countingReader struct {
	r     io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.count += int64(n)
	return n, err
}
