package parts

import (
	"bytes"
	"sync"

	"github.com/decant-db/decant/poolvet/testdata/bufs"
)

var slicePool sync.Pool

func anElementOfASplit() []byte {
	b := bufs.Get()
	defer bufs.Put(b)
	return bytes.Fields(b.Bytes())[1] // want alias
}

func afterACut() []byte {
	b := bufs.Get()
	defer bufs.Put(b)
	_, value, _ := bytes.Cut(b.Bytes(), []byte("="))
	return value // want alias
}

func header(data []byte) (kind byte, rest, copied []byte) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	return data[0], data[1:], bytes.Clone(data)
}

func aSecondResult() []byte {
	b := bufs.Get()
	defer bufs.Put(b)
	_, rest, _ := header(b.Bytes())
	return rest // want alias
}

type request struct {
	id  int
	buf *bytes.Buffer
}

func aLiteralUsesTheField(r request, each func(func())) {
	bufs.Put(r.buf)
	each(func() { r.buf.WriteByte(1) }) // want use-after-put
}

func appendedWhileThereIsRoom(more []byte) []byte {
	p := slicePool.Get().(*[]byte)
	defer slicePool.Put(p)
	b := (*p)[:0]
	if len(b)+len(more) > cap(b) {
		return nil
	}
	return append(b, more...) // want alias
}

func orNil(b *bytes.Buffer) *bytes.Buffer {
	if b.Len() == 0 {
		return nil
	}
	return b
}

func theObjectOrNil() *bytes.Buffer {
	b := bufs.Get()
	defer bufs.Put(b)
	return orNil(b) // want alias
}

// The rest is correct.

func withPrefix(b *bytes.Buffer, prefix string) *bytes.Buffer {
	if prefix == "" {
		return b
	}
	return bytes.NewBufferString(prefix + b.String())
}

func theObjectOrAnother() *bytes.Buffer {
	b := bufs.Get()
	defer bufs.Put(b)
	return withPrefix(b, "> ")
}

type stopped struct{ at *bytes.Buffer }

func (*stopped) Error() string { return "stopped" }

func stop(b *bytes.Buffer) error { return &stopped{b} }

func anErrorThatMentionsIt() error {
	b := bufs.Get()
	defer bufs.Put(b)
	return stop(b)
}

func aCopiedResult() []byte {
	b := bufs.Get()
	defer bufs.Put(b)
	_, _, copied := header(b.Bytes())
	return copied
}

func aLiteralUsesAnotherField(r request, each func(func())) {
	bufs.Put(r.buf)
	each(func() { println(r.id) })
}

func appendedPastTheCapacity(more []byte) []byte {
	p := slicePool.Get().(*[]byte)
	defer slicePool.Put(p)
	b := (*p)[:0]
	if len(b)+len(more) > cap(b) {
		return append(b, more...)
	}
	return nil
}

func filteredOut(byName map[string][]request) {
	b := bufs.Get()
	all := append(byName["a"], request{buf: b})
	kept := all[:0]
	for _, r := range all {
		if r.buf != b {
			kept = append(kept, r)
		}
	}
	byName["a"] = kept
	bufs.Put(b)
}
