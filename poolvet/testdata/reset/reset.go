package reset

import (
	"bytes"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

var never, builders, hashes, slices, fields, helped, afterGet, beforePut, inHelper, cut sync.Pool

func neverReset(s string) string {
	b := never.Get().(*bytes.Buffer) // want no-reset `the write at reset.go:$+2 nor before the deferred never.Put\(b\) at reset.go:$+1, .*: reset it after Get`
	defer never.Put(b)
	b.WriteString(s)
	return b.String()
}

func builder(n int) string {
	b := builders.Get().(*strings.Builder) // want no-reset
	defer builders.Put(b)
	fmt.Fprint(b, n)
	return b.String()
}

func digest(data []byte) []byte {
	h := hashes.Get().(hash.Hash) // want no-reset
	defer hashes.Put(h)
	h.Write(data)
	return h.Sum(nil)
}

func slice(w io.Writer) {
	p := slices.Get().(*[]byte) // want no-reset
	*p = append(*p, 1)
	w.Write(*p)
	slices.Put(p)
}

func throughWrappers() {
	b := bufs.GetDirty() // want no-reset
	b.WriteByte(1)
	bufs.PutDirty(b)
}

func greet(b *bytes.Buffer) { b.WriteString("hello") }

func writtenByAHelper() {
	b := helped.Get().(*bytes.Buffer) // want no-reset
	greet(b)
	helped.Put(b)
}

type page struct{ buf *bytes.Buffer }

func open() *page {
	b := fields.Get().(*bytes.Buffer) // want no-reset
	b.WriteString("<html>")
	return &page{b}
}

func (p *page) Close() {
	fields.Put(p.buf)
	p.buf = nil
}

var errorPath sync.Pool

func notOnTheErrorPath(r io.Reader) {
	b := errorPath.Get().(*bytes.Buffer) // want no-reset
	defer errorPath.Put(b)
	if _, err := b.ReadFrom(r); err != nil {
		return
	}
	b.Reset()
}

// The rest is correct.

func resetAfterGet() {
	b := afterGet.Get().(*bytes.Buffer)
	defer afterGet.Put(b)
	b.Reset()
	b.WriteByte(1)
}

func resetBeforePut() {
	b := beforePut.Get().(*bytes.Buffer)
	defer beforePut.Put(b)
	defer b.Reset()
	b.WriteByte(1)
}

func resetByTheWrapper() {
	b := bufs.Get()
	b.WriteByte(1)
	bufs.Put(b)
}

func start(b *bytes.Buffer) {
	b.Truncate(0)
	b.WriteByte(1)
}

func resetByAHelper() {
	b := inHelper.Get().(*bytes.Buffer)
	start(b)
	b.WriteByte(2)
	inHelper.Put(b)
}

func sliceCutToZero() {
	p := cut.Get().(*[]byte)
	*p = append((*p)[:0], 1)
	*p = append(*p, 2)
	cut.Put(p)
}

var bare, bareCutAtPut, bareCutAtGet sync.Pool

func bareSlice(s string, w io.Writer) {
	b := bare.Get().([]byte) // want no-reset
	b = append(b, s...)
	w.Write(b)
	bare.Put(b)
}

func bareSliceCutBeforePut(s string, w io.Writer) {
	b := bareCutAtPut.Get().([]byte)
	b = append(b, s...)
	w.Write(b)
	bareCutAtPut.Put(b[:0])
}

func bareSliceCutAfterGet(s string, w io.Writer) {
	b := append(bareCutAtGet.Get().([]byte)[:0], s...)
	w.Write(b)
	bareCutAtGet.Put(b)
}

type embedding struct{ bytes.Buffer }

var embeddings sync.Pool

func byAnEmbeddedReset() {
	e := embeddings.Get().(*embedding)
	e.Reset()
	fmt.Fprint(e, 1)
	embeddings.Put(e)
}
