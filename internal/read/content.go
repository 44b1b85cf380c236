package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// Limits on what gzip may unpack to. Tables seldom shrink more than fiftyfold.
const (
	maxUnpacked   = 256 << 30
	maxGzipRatio  = 500
	gzipRatioFrom = 1 << 30
)

// headSize is how much of a file tells its format.
const headSize = 4 << 10

// head returns the first headSize bytes of r, or all of them if there are fewer.
func head(r io.Reader) ([]byte, error) {
	start, err := bufio.NewReaderSize(r, headSize).Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start, err
}

// content returns the input from its start, unpacked if it is gzipped.
func (in *Input) content() io.Reader {
	if in.detected.Gzip {
		return &gunzipper{packed: in.source}
	}
	return in.source.open()
}

type gunzipper struct {
	packed *source
	reader *gzip.Reader
	size   int64
}

func (g *gunzipper) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		g.reader, err = gzip.NewReader(bufio.NewReaderSize(g.packed.open(), 64<<10))
	}
	if err == nil {
		n, err = g.reader.Read(p)
	}
	g.size += int64(n)
	switch {
	case overUnpacked(g.size, g.packed.position.Load()):
		return 0, fmt.Errorf("the gzip file unpacks to over %d times its size, or to over %d GiB; if that is right, unpack it first",
			maxGzipRatio, maxUnpacked>>30)
	case err != nil && !errors.Is(err, io.EOF):
		return n, fmt.Errorf("the gzip file is cut off or damaged; get it again: %w", err)
	default:
		return n, err
	}
}

func overUnpacked(unpacked, packed int64) bool {
	return unpacked > maxUnpacked || unpacked > gzipRatioFrom && unpacked > maxGzipRatio*packed
}

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
	oleMagic  = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// refuseBinary explains a file that starts like a kind that is not read.
func (in *Input) refuseBinary(start []byte) error {
	if bytes.HasPrefix(start, []byte(oleMagic)) {
		return in.refuseOLE()
	}
	const unpack, convert = "; unpack it first", "; export the table as CSV"
	for _, kind := range []struct {
		at          int
		magic, what string
	}{
		{0, gzipMagic, "gzipped twice" + unpack},
		{0, "\x28\xb5\x2f\xfd", "compressed with zstd" + unpack},
		{0, "\xfd7zXZ\x00", "compressed with xz" + unpack},
		{4, "1AY&SY", "compressed with bzip2" + unpack},
		{0, "7z\xbc\xaf\x27\x1c", "a 7-Zip archive" + unpack},
		{0, "Rar!\x1a\x07", "a RAR archive" + unpack},
		{257, "ustar\x00", "a tar archive" + unpack},
		{257, "ustar  \x00", "a tar archive" + unpack},
		{0, "%PDF-1.", "a PDF document" + convert},
		{0, "PAR1\x15", "a Parquet file" + convert},
		{0, "SQLite format 3\x00", "an SQLite database" + convert},
		{0, "PGDMP\x01", "a PostgreSQL dump; load it with pg_restore"},
		{0, "PGCOPY\n\xff", `in PostgreSQL's binary COPY format; load it with \copy`},
	} {
		if bytes.HasPrefix(start[min(kind.at, len(start)):], []byte(kind.magic)) {
			return errors.New("the file is " + kind.what)
		}
	}
	return nil
}

// refuseOLE tells apart the two kinds of workbook that share Microsoft's old
// container, by the name of a stream in its directory, which may lie anywhere.
func (in *Input) refuseOLE() error {
	name := []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))
	for r := bufio.NewReaderSize(in.content(), 64<<10); ; {
		block, err := r.Peek(r.Size())
		switch {
		case bytes.Contains(block, name):
			return errors.New("the workbook is password-protected; save a copy without the password")
		case errors.Is(err, io.EOF):
			return errors.New("this is an old .xls workbook; save it as .xlsx or CSV")
		case err != nil:
			return err
		}
		_, _ = r.Discard(len(block) - len(name)) // they are buffered
	}
}

// A look is what the start of a text suggests.
type look uint8

const (
	looksDelimited look = iota
	looksJSON           // as hardly any CSV does
	mayBeJSON
	looksMarkup
	looksFenced
	looksBinary
)

type lookPattern struct {
	look    look
	pattern *regexp.Regexp
}

var lookPatterns = sync.OnceValue(func() []lookPattern {
	const comments = `\A\s*(?:(?://.*|/\*(?s:.*?)\*/)\s*)*`
	return []lookPattern{
		{looksJSON, regexp.MustCompile(comments + `(?:\[\s*)?\{\s*"`)},
		{mayBeJSON, regexp.MustCompile(comments + `(?:\{\s*(?:[}']|\z)|\[\s*(?:[][{"]|-?\d+\s*[,.]|\z))`)},
		{looksMarkup, regexp.MustCompile(`(?i)\A\s*<(?:\?xml|!doctype|html|head|meta|table)\b`)},
		{looksFenced, regexp.MustCompile("\\A\\s*```\\w*[\r\n]")},
		{looksBinary, regexp.MustCompile(`\A[^\r\n]*\x00`)},
	}
})

func lookOf(start []byte) look {
	for _, p := range lookPatterns() {
		if p.pattern.Match(start) {
			return p.look
		}
	}
	return looksDelimited
}
