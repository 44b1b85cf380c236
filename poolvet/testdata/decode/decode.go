package decode

import (
	"encoding/json"
	"io"
	"sync"
)

var logins, forms, batches, zeroed, clearedBatches sync.Pool

type login struct {
	User  string
	Admin bool
}

func neverReset(data []byte) (bool, error) {
	l := logins.Get().(*login) // want no-reset `decoded into at decode.go:$+2, and nothing clears its field User`
	defer logins.Put(l)
	err := json.Unmarshal(data, l)
	return l.Admin, err
}

type form struct{ Name, Email string }

func (f *form) reset() { f.Name = "" }

func aFieldIsForgotten(r io.Reader) error {
	f := forms.Get().(*form) // want no-reset `its field Email`
	defer forms.Put(f)
	f.reset()
	return json.NewDecoder(r).Decode(f)
}

type event struct{ Secret string }

type batch struct{ Events []event }

func onlyCut(data []byte) error {
	b := batches.Get().(*batch) // want no-reset `does not clear the elements of its field Events`
	defer batches.Put(b)
	b.Events = b.Events[:0]
	return json.Unmarshal(data, b)
}

// The rest is correct.

type request struct{ User string }

func putRequest(r *request) {
	*r = request{}
	zeroed.Put(r)
}

func zeroedByThePut(data []byte) error {
	r := zeroed.Get().(*request)
	defer putRequest(r)
	return json.Unmarshal(data, r)
}

type clearedBatch struct {
	Events []event
	IDs    []int
	Tags   map[string]string
	Own    int `json:"-"`
}

func eachFieldCleared(data []byte) error {
	b := clearedBatches.Get().(*clearedBatch)
	defer clearedBatches.Put(b)
	clear(b.Events[:cap(b.Events)])
	clear(b.Tags)
	b.Events, b.IDs = b.Events[:0], b.IDs[:0]
	return json.Unmarshal(data, b)
}
