package paths

import (
	"bytes"
	"io"
	"sync"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

type cache struct{ pooled bool }

func (c *cache) release(b *bytes.Buffer) {
	if c.pooled {
		bufs.Put(b)
	}
}

func afterAnUnrelatedTest(c *cache, b *bytes.Buffer, err error) int {
	c.release(b)
	if err != nil {
		return 0
	}
	return b.Len() // want use-after-put
}

func theSameType(v any) {
	if b, ok := v.(*bytes.Buffer); ok {
		bufs.Put(b)
	}
	if w, ok := v.(io.Writer); ok {
		w.Write(nil) // want use-after-put
	}
}

var cursors sync.Pool

type cursor struct{ row int }

func (c *cursor) Close() error { cursors.Put(c); return nil }

type scan struct{ cursor *cursor }

func (s *scan) Stop() {
	s.cursor.Close() // want field-left-set
}

// The rest is correct.

func (s *scan) Close() error { return s.cursor.Close() }

func putUnlessItIsTheOneKept(last **bytes.Buffer, keep bool) {
	b := bufs.Get()
	var kept *bytes.Buffer
	defer func() {
		if b != kept {
			bufs.Put(b)
		}
	}()
	if keep {
		*last, kept = b, b
	}
}

func afterTheWrappersOwnTest(c *cache, b *bytes.Buffer) int {
	c.release(b)
	if !c.pooled {
		return b.Len()
	}
	return 0
}

func putWithAWrappedError(w io.Writer, wrap func(error) error) int {
	b := bufs.Get()
	if err := func() error {
		if _, err := b.WriteTo(w); err != nil {
			bufs.Put(b)
			return wrap(err)
		}
		return nil
	}(); err != nil {
		return 0
	}
	return b.Len()
}

func anotherType(v any) {
	if b, ok := v.(*bytes.Buffer); ok {
		bufs.Put(b)
	}
	if c, ok := v.(io.Closer); ok {
		c.Close()
	}
}
