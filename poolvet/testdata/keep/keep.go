package keep

import (
	"github.com/decant-db/decant/poolvet/testdata/bufs"
	"github.com/decant-db/decant/poolvet/testdata/plain"
)

type record struct {
	data  []byte
	lines [][]byte
}

func newRecord() *record           { return new(record) }
func tryRecord() (*record, error)  { return new(record), nil }
func (r *record) set(data []byte)  { r.data = data }
func (r *record) add(line []byte)  { r.lines = append(r.lines, line) }
func (r *record) copy(data []byte) { r.data = append(r.data[:0], data...) }
func (r *record) flush()           { r.data, r.lines = nil, nil }

func (r *record) count(data []byte) (n int) {
	for r.data = data; len(r.data) > 0; n++ {
		r.data = r.data[1:]
	}
	return n
}

var latest []byte

func remember(b []byte) { latest = b }

func inAConstructedStruct() *record {
	b := bufs.Get()
	defer bufs.Put(b)
	r := newRecord()
	r.data = b.Bytes()
	return r // want alias
}

func throughASetter() (*record, error) {
	b := bufs.Get()
	defer bufs.Put(b)
	r, err := tryRecord()
	r.set(b.Bytes())
	return r, err // want alias
}

func byAnotherPackagesConstructor() *plain.Message {
	b := bufs.Get()
	defer bufs.Put(b)
	return plain.NewMessage(b.Bytes()) // want alias
}

func inAList(r *record) {
	b := bufs.Get()
	defer bufs.Put(b)
	r.add(b.Bytes()) // want alias `is stored`
}

func inAGlobal() {
	b := bufs.Get()
	defer bufs.Put(b)
	remember(b.Bytes()) // want alias `is stored`
}

func inAnotherPackagesMap(s *plain.Store) {
	b := bufs.Get()
	defer bufs.Put(b)
	s.Set("key", b.Bytes()) // want alias `is stored`
}

func inAnotherPackagesField(s *plain.Store) {
	b := bufs.Get()
	s.SetLast(b.Bytes()) // want alias `is stored`
	bufs.Put(b)
}

// The rest is correct.

func copied(r *record, s *plain.Store) {
	b := bufs.Get()
	defer bufs.Put(b)
	r.copy(b.Bytes())
	s.SetCopy("key", b.Bytes())
}

func usedUp(r *record) int {
	b := bufs.Get()
	defer bufs.Put(b)
	r.add(b.Bytes())
	r.flush()
	r.set(b.Bytes())
	r.data = nil
	return r.count(b.Bytes())
}

func inALocal() int {
	b := bufs.Get()
	defer bufs.Put(b)
	r := newRecord()
	r.set(b.Bytes())
	return len(r.data)
}
