package closer

import (
	"io"
	"sync"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

type closeFunc func() error

func (f closeFunc) Close() error { return f() }

type body struct {
	io.Reader
	done func()
}

func (b body) Close() error {
	b.done()
	return nil
}

type carefulBody struct{ done func() }

func (b *carefulBody) Close() error {
	if b.done != nil {
		b.done()
		b.done = nil
	}
	return nil
}

func asAFuncType() io.Closer {
	b := bufs.Get()
	return closeFunc(func() error {
		bufs.Put(b) // want double-put `at every call of Close`
		return nil
	})
}

func inAField() io.ReadCloser {
	b := bufs.Get()
	return &body{b, func() { bufs.Put(b) }} // want double-put
}

// The rest is correct.

func closeGuardsIt() io.Closer {
	b := bufs.Get()
	return &carefulBody{func() { bufs.Put(b) }}
}

func once() io.ReadCloser {
	b := bufs.Get()
	return body{b, sync.OnceFunc(func() { bufs.Put(b) })}
}

func withAFlag() io.ReadCloser {
	b, closed := bufs.Get(), false
	return body{b, func() {
		if !closed {
			closed = true
			bufs.Put(b)
		}
	}}
}

func cleared() io.ReadCloser {
	b := bufs.Get()
	return body{b, func() {
		bufs.Put(b)
		b = nil
	}}
}
