package fields

import (
	"bytes"
	"strconv"
	"sync"
	"unsafe"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

var pool sync.Pool

type label struct {
	text, digits, log []byte
	seen              map[string]bool
}

func appendedToAnEmptiedField(s string) []byte {
	l := pool.Get().(*label)
	defer pool.Put(l)
	l.text = append(l.text[:0], s...)
	return l.text // want alias
}

func appendedToByAFunction(n int64) []byte {
	l := pool.Get().(*label)
	defer pool.Put(l)
	l.digits = strconv.AppendInt(l.digits[:0], n, 10)
	return l.digits // want alias
}

func onlyEverGrown() []byte {
	l := pool.Get().(*label)
	defer pool.Put(l)
	l.log = append(l.log, '.')
	return l.log // want alias
}

func clearedMap() map[string]bool {
	l := pool.Get().(*label)
	defer pool.Put(l)
	clear(l.seen)
	return l.seen // want alias
}

func castToAString() string {
	buf := bufs.Get()
	defer bufs.Put(buf)
	b := buf.Bytes()
	return *(*string)(unsafe.Pointer(&b)) // want alias
}

func toString(b []byte) string { return *(*string)(unsafe.Pointer(&b)) }

func castByAHelperIntoAKey(counts map[string]int) {
	buf := bufs.Get()
	defer bufs.Put(buf)
	counts[toString(buf.Bytes())]++ // want alias
}

// A response is like fasthttp's: its body is a buffer from a pool of its own.
type response struct {
	raw  []byte
	body *bytes.Buffer
}

func (r *response) Body() []byte {
	if r.raw != nil {
		return r.raw
	}
	if r.body == nil {
		return nil
	}
	return r.body.Bytes()
}

func release(r *response) {
	if r.body != nil {
		bufs.Put(r.body)
	}
	r.raw, r.body = nil, nil
	pool.Put(r)
}

func bodyOfAResponse() []byte {
	r := pool.Get().(*response)
	defer release(r)
	return r.Body() // want alias
}

type encoder struct {
	out     []byte
	scratch []byte
	buf     bytes.Buffer
}

func (e *encoder) reset()          { e.out, e.scratch = e.out[:0], e.scratch[:0] }
func (e *encoder) result() []byte  { return e.out }
func (e *encoder) into(dst []byte) { e.out = dst }

func (e *encoder) free() {
	e.out = make([]byte, 0, 64)
	pool.Put(e)
}

func anotherFieldIsReplaced() []byte {
	e := pool.Get().(*encoder)
	defer e.free()
	return e.scratch // want alias
}

func replacedOnlyIfLarge() []byte {
	e := pool.Get().(*encoder)
	defer func() {
		if cap(e.out) > 1<<16 {
			e.out = nil
		}
		pool.Put(e)
	}()
	return e.out // want alias
}

func lentOnlySometimes(dst []byte) []byte {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	if dst != nil {
		e.out = dst
	}
	return e.out // want alias
}

// The rest is correct.

func replacedByADeferredMethod() []byte {
	e := pool.Get().(*encoder)
	defer e.free()
	return e.result()
}

func replacedByADeferredLiteral() ([]byte, []byte) {
	e := pool.Get().(*encoder)
	defer func() {
		e.buf, e.out = bytes.Buffer{}, nil
		pool.Put(e)
	}()
	return e.buf.Bytes(), e.result()
}

func bufferReplaced() []byte {
	r := pool.Get().(*response)
	defer func() {
		r.body = new(bytes.Buffer)
		pool.Put(r)
	}()
	return r.body.Bytes()
}

func lent(dst []byte) []byte {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	e.out = dst
	e.out = append(e.out, '.')
	return e.out
}

func startedFromNil() []byte {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	e.into(nil)
	return e.out
}

func lentThroughMethods(dst []byte) []byte {
	e := pool.Get().(*encoder)
	defer pool.Put(e)
	e.into(dst[:0])
	return e.result()
}

func newEncoder(dst []byte) *encoder {
	e := pool.Get().(*encoder)
	e.out = dst
	return e
}

func lentToTheGet(dst []byte) []byte {
	e := newEncoder(dst)
	defer pool.Put(e)
	return e.out
}

func putOnlyAfterAPanic() []byte {
	b := bufs.Get()
	defer func() {
		if r := recover(); r != nil {
			bufs.Put(b)
			panic(r)
		}
	}()
	defer putOnPanic(b)
	return b.Bytes()
}

func putOnPanic(b *bytes.Buffer) {
	if recover() != nil {
		bufs.Put(b)
	}
}

type page struct {
	names  []byte        // only appended to
	result []byte        // cut, but only ever given other memory
	body   *bytes.Buffer // pooled, but not by putPage
}

var pages sync.Pool

func (p *page) setResult(b []byte) { p.result = b }
func (p *page) dropBody()          { bufs.Put(p.body); p.body = nil }

func putPage(p *page) {
	p.result, p.body = p.result[:0], nil
	pages.Put(p)
}

func theEndOfAnArena(name string) []byte {
	p := pages.Get().(*page)
	defer putPage(p)
	p.names = append(p.names, name...)
	return p.names[len(p.names)-len(name):]
}

func setByAHook(hook func(*page)) []byte {
	p := pages.Get().(*page)
	defer putPage(p)
	hook(p)
	return p.result
}

func takenOutByThePut() *bytes.Buffer {
	p := pages.Get().(*page)
	defer putPage(p)
	return p.body
}
