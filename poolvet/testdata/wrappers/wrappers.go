package wrappers

import (
	"bytes"
	"io"
	"sync"
	"unsafe"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

var pool, headers sync.Pool

type packet struct {
	pooled bool
	refs   int
	data   [8]byte
}

func (p *packet) free() {
	if p.pooled {
		pool.Put(p)
	}
}

func (p *packet) unref() {
	if p.refs--; p.refs == 0 {
		pool.Put(p)
	}
}

func finish(b *bytes.Buffer, keep bool) {
	if !keep {
		bufs.Put(b)
	}
}

// send takes b unless it fails.
func send(w io.Writer, b *bytes.Buffer) error {
	if _, err := w.Write(b.Bytes()); err != nil {
		return err
	}
	bufs.Put(b)
	return nil
}

// Free pools a slice as mcache does, by a header that has only its address.
func Free(b []byte) {
	if size := cap(b); size&(size-1) == 0 {
		h := headers.Get().(*[1]*byte)
		h[0] = *(**byte)(unsafe.Pointer(&b))
		pool.Put(h)
	}
}

// putValue is named like Free, and only writes its slice.
func putValue(value []byte) {
	b := bufs.Get()
	b.Write(value)
	bufs.Put(b)
}

func afterAMaybe(p *packet) []byte {
	defer p.free()
	return p.data[:] // want alias
}

func afterAFlag(b *bytes.Buffer) int {
	finish(b, false)
	return b.Len() // want use-after-put
}

func afterSuccess(w io.Writer) {
	b := bufs.Get()
	defer bufs.Put(b) // want double-put
	_ = send(w, b)
}

func afterAFree(b []byte) byte {
	Free(b)
	return b[0] // want use-after-put
}

func freedTwice(b []byte) {
	Free(b)
	Free(b) // want double-put
}

// The rest is correct.

func kept(b *bytes.Buffer, keep bool) int {
	finish(b, true)
	if finish(b, keep); keep {
		return b.Len()
	}
	return 0
}

func afterFailure(w io.Writer) {
	b := bufs.Get()
	if err := send(w, b); err != nil {
		bufs.Put(b)
	}
}

func counted(p *packet) byte {
	p.refs++
	p.unref()
	return p.data[0]
}

func onlyWritten(value []byte) byte {
	putValue(value)
	return value[0]
}

func returnedWithAnError(r io.Reader) (b *bytes.Buffer, err error) {
	b = bufs.Get()
	if _, err = b.ReadFrom(r); err != nil {
		bufs.Put(b)
	}
	return b, err
}

type stream struct{ mu sync.Mutex }

func (s *stream) unlockedAfterThePut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool.Put(s)
}
