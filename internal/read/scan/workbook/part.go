package workbook

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// A part is one open XML file of the archive.
type part struct {
	*xmlscan.Scanner
	name  string
	close func()
}

// A limitError reports a workbook that is sound but too large.
type limitError string

func (e limitError) Error() string { return string(e) }

func inflate(r io.Reader) io.ReadCloser { return flate.NewReader(bufio.NewReaderSize(r, 64<<10)) }

func (b *Book) openPart(name string, limit uint64) (*part, error) {
	p := &part{name: name, close: func() {}}
	file := b.parts[name]
	if file == nil {
		return nil, p.explain(errors.New("the part is missing"))
	}
	// archive/zip fails a part that outgrows its declared size.
	if file.UncompressedSize64 > limit {
		return nil, fmt.Errorf("%s unpacks to %d MiB, over the limit of %d MiB; split the workbook, or save it as CSV",
			name, file.UncompressedSize64>>20, limit>>20)
	}
	if file.Flags&1 != 0 {
		return nil, errors.New("the archive is password-protected; save the workbook without a password")
	}
	var r io.Reader
	r, err := file.Open() // closing it would free nothing
	if err != nil {
		return nil, p.explain(err)
	}
	if r, err = toUTF8(r); err != nil {
		return nil, p.explain(err)
	}
	if file.UncompressedSize64 > aheadChunks*aheadChunkSize {
		ahead := startReadAhead(r)
		r, p.close = ahead, ahead.stop
	}
	p.Scanner = xmlscan.New(r)
	return p, nil
}

// toUTF8 decodes UTF-16, the only other encoding that a part may have.
func toUTF8(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	mark, err := buffered.Peek(2)
	if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, err
}

// eachElement calls visit at each start tag that is left.
func (p *part) eachElement(visit func(*xmlscan.Scanner) error) error {
	for {
		_, err := p.Child(0)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(p.Scanner)
		}
		if err != nil {
			return err
		}
	}
}

func (p *part) explain(err error) error {
	if _, tooLarge := errors.AsType[limitError](err); err == nil || tooLarge {
		return err
	}
	return fmt.Errorf("the workbook is damaged; get or save it again: %s: %w", p.name, err)
}
