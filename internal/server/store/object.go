package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An object's content is its first line, the result, and the result's CRC-32.
// The format's version is in both the name and the first line. Package download
// lays out the result, and its testdata has a whole object of this version.
const (
	version       = "v1"
	nameSuffix    = "." + version + ".decant"
	partialSuffix = ".partial" // a folder's object while it is written
	magic         = "decant result " + version + " "
)

var (
	namePattern = regexp.MustCompile(`^[0-9A-Za-z]+-(\d{1,18})-(\d{1,12})-[A-Z2-7]+` + regexp.QuoteMeta(nameSuffix) + `$`)

	errForeign = errors.New("it is not a result in this version's format")
	errDamaged = errors.New("it is damaged")
)

// An object is a stored result, as its name describes it.
type object struct {
	name           string
	taken, expires time.Time
}

func newObject(key string, taken, expires time.Time) object {
	name := fmt.Sprintf("%s-%d-%d-%s%s", key, taken.UnixMicro(), expires.Unix(), rand.Text(), nameSuffix)
	return object{name, taken, expires}
}

func parseObject(name string) (o object, ok bool) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return o, false
	}
	taken, _ := strconv.ParseInt(match[1], 10, 64) // the pattern admits only what fits
	expires, _ := strconv.ParseInt(match[2], 10, 64)
	return object{name, time.UnixMicro(taken), time.Unix(expires, 0)}, true
}

// firstLine names the object, so that a copy under another name is foreign.
func (o object) firstLine() string { return magic + o.name + "\n" }

// seal returns the content of an object that holds a result.
func (o object) seal(result io.Reader, size int64) (io.Reader, int64) {
	sum := crc32.NewIEEE()
	line := o.firstLine()
	content := io.MultiReader(strings.NewReader(line), io.TeeReader(result, sum), &trailer{sum: sum})
	return content, int64(len(line)) + size + crc32.Size
}

// A trailer reads as a hash's sum at the time of the first read.
type trailer struct {
	sum  hash.Hash
	rest io.Reader
}

func (t *trailer) Read(p []byte) (int, error) {
	if t.rest == nil {
		t.rest = bytes.NewReader(t.sum.Sum(nil))
	}
	return t.rest.Read(p)
}

// unseal checks the first line of an object's content, and returns its result.
func (o object) unseal(content io.Reader, size int64) (*checkedReader, error) {
	line := make([]byte, len(o.firstLine()))
	if size < int64(len(line)) {
		return nil, errForeign
	}
	if _, err := io.ReadFull(content, line); err != nil {
		return nil, err
	}
	if string(line) != o.firstLine() {
		return nil, errForeign
	}
	return &checkedReader{content: content, left: size - int64(len(line)) - crc32.Size, sum: crc32.NewIEEE()}, nil
}

// A checkedReader gives io.EOF only after a result that matches its checksum.
type checkedReader struct {
	content io.Reader
	left    int64
	sum     hash.Hash
	err     error
}

func (c *checkedReader) Read(p []byte) (n int, err error) {
	switch {
	case c.err != nil:
	case c.left > 0:
		n, err = c.content.Read(p[:min(int64(len(p)), c.left)])
		c.left -= int64(n)
		c.sum.Write(p[:n])
		if c.err = err; errors.Is(err, io.EOF) {
			c.err = io.ErrUnexpectedEOF
		}
	default:
		c.err = c.verify()
	}
	return n, c.err
}

func (c *checkedReader) verify() error {
	stored, err := io.ReadAll(io.LimitReader(c.content, crc32.Size))
	switch {
	case err != nil:
		return err
	case c.left < 0 || !bytes.Equal(stored, c.sum.Sum(nil)):
		return errDamaged
	}
	return io.EOF
}

// failure returns what went wrong in reading, if anything did.
func (c *checkedReader) failure() error {
	if c.err == io.EOF {
		return nil
	}
	return c.err
}
