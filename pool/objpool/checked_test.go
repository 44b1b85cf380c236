//go:build poolcheck

package objpool_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/decant-db/decant/pool/internal/expect"
	"github.com/decant-db/decant/pool/objpool"
)

// These functions are here to be recognised in stacks.
func takeIt(p *objpool.Pool[item]) *item               { return p.Get() }
func putItFirst(p *objpool.Pool[item], x *item)        { p.Put(x) }
func retainIt(ref objpool.Ref[item]) objpool.Ref[item] { return ref.Retain() }
func releaseItFirst(ref objpool.Ref[item])             { ref.Release() }

func TestASecondPutPanicsWithTheGetAndTheFirstPut(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		for _, kept := range []bool{true, false} {
			p := newPool(objpool.Config[item]{Name: "items", Keep: func(*item) bool { return kept }})
			x := takeIt(p)
			putItFirst(p, x)
			runtime.GC()
			expect.Panic(t, func() { p.Put(x) },
				`"items"`, "twice", "taken at", "takeIt", "checked_test.go", "released at", "putItFirst")
		}
	})
}

func TestANewObjectAtADroppedOnesAddressIsNotASecondPut(t *testing.T) {
	name := expect.Name()
	p := objpool.New(objpool.Config[item]{Name: name, Keep: func(*item) bool { return false }})
	for range 5 {
		for range 1000 {
			p.Put(new(item))
		}
		runtime.GC()
	}
	if s := expect.Stat(name); s.Drops != 5000 {
		t.Errorf("got %+v, want 5000 drops", s)
	}
}

func TestASecondReleaseByOneOwnerPanicsWhileAnotherHoldsTheObject(t *testing.T) {
	other := objpool.NewShared(objpool.Config[item]{}).Get()
	other.Value().owner = 7
	careless := retainIt(other)
	releaseItFirst(careless)

	expect.Panic(t, careless.Release, "already released", "taken at", "retainIt", "released at", "releaseItFirst")
	everyMethodPanics(t, careless, "already released")
	if other.Value().owner != 7 {
		t.Error("the other owner lost its object")
	}
	other.Release()
}

func TestAWriteAfterPutIsReportedBeforeTheObjectIsReused(t *testing.T) {
	p := objpool.New(objpool.Config[item]{})
	x := takeIt(p)
	putItFirst(p, x)
	x.owner = 1
	expect.Panic(t, func() {
		for range 100 {
			p.Put(p.Get())
		}
	}, "field owner was written after release", "takeIt", "putItFirst")
}

func TestCheckedModeHoldsFewObjects(t *testing.T) {
	p := objpool.New(objpool.Config[item]{})
	var all []weak.Pointer[item]
	var returned []*item
	for i := range 10_000 {
		x := p.Get()
		all = append(all, weak.Make(x))
		if i%2 == 0 { // the rest are never given back
			returned = append(returned, x)
		}
	}
	for _, x := range returned {
		p.Put(x)
	}
	expect.Collected(t, "more than the quarantine's share of objects", func() bool {
		alive := 0
		for _, x := range all {
			if x.Value() != nil {
				alive++
			}
		}
		return alive <= 32
	})
	runtime.KeepAlive(p)
}

type record struct {
	Name    string
	count   int
	ratio   float64
	tags    []string
	seen    map[string]bool
	reply   chan int
	done    func()
	next    *record
	src     io.Reader
	body    *bytes.Buffer
	window  []byte
	header  struct{ id, version int }
	pairs   [2]struct{ keys []string }
	mu      sync.Mutex
	scratch [8]byte `pool:"keep"`
}

func newRecord() *record {
	r := &record{
		ratio: math.NaN(), seen: map[string]bool{}, reply: make(chan int, 1),
		body: new(bytes.Buffer), window: make([]byte, 16),
	}
	r.header.version = 2
	return r
}

func TestAResetThatLeavesAFieldDirtyIsReportedByName(t *testing.T) {
	for field, soil := range map[string]func(*record){
		"Name":                 func(r *record) { r.Name = "x" },
		"count":                func(r *record) { r.count = 1 },
		"ratio":                func(r *record) { r.ratio = 1 },
		"tags":                 func(r *record) { r.tags = []string{"x"} },
		"seen":                 func(r *record) { r.seen["x"] = true },
		"reply":                func(r *record) { r.reply <- 1 },
		"done":                 func(r *record) { r.done = func() {} },
		"next":                 func(r *record) { r.next = r },
		"src":                  func(r *record) { r.src = (*bytes.Buffer)(nil) },
		"body":                 func(r *record) { r.body.WriteString("x") },
		"window":               func(r *record) { r.window = r.window[:3] },
		"header.id":            func(r *record) { r.header.id = 1 },
		"header.version":       func(r *record) { r.header.version = 3 },
		"pairs":                func(r *record) { r.pairs[1].keys = []string{"x"} },
		"Name and field count": func(r *record) { r.Name, r.count = "x", 1 },
	} {
		t.Run(field, func(t *testing.T) {
			cfg := objpool.Config[record]{New: newRecord, Reset: func(*record) {}}
			p := objpool.New(cfg)
			r := p.Get()
			soil(r)
			expect.Panic(t, func() { p.Put(r) }, "Reset left field "+field+" dirty", `pool:"keep"`)

			ref := objpool.NewShared(cfg).Get()
			soil(ref.Value())
			expect.Panic(t, ref.Release, "Reset left field "+field+" dirty")
		})
	}
}

func TestEmptiedAndKeptFieldsAreClean(t *testing.T) {
	name := expect.Name()
	p := objpool.New(objpool.Config[record]{
		Name: name, New: newRecord, KeptFields: []string{"header.id"},
		Reset: func(r *record) {
			r.tags, r.pairs[0].keys = r.tags[:0], r.pairs[0].keys[:0]
			clear(r.seen)
			r.body.Reset()
		},
	})
	p.Put(newRecord()) // before any Get
	for range 50 {
		r := p.Get()
		r.mu.Lock()
		r.tags, r.pairs[0].keys = append(r.tags, "x"), append(r.pairs[0].keys, "x")
		r.seen["x"], r.scratch[0], r.window[0], r.header.id = true, 1, 1, 1
		r.body.WriteString("x")
		r.mu.Unlock()
		p.Put(r)
	}
	if s := expect.Stat(name); s.Returns != 51 || s.ReuseRate < 0.5 {
		t.Errorf("got %+v, want all kept and most reused", s)
	}
}

func TestADirtyValueThatIsNotAStructIsReportedByType(t *testing.T) {
	p := objpool.New(objpool.Config[[]int]{Reset: func(*[]int) {}})
	expect.Panic(t, func() { p.Put(&[]int{1}) }, "Reset left the []int dirty")
}

func TestAMisspeltKeptFieldIsRefused(t *testing.T) {
	expect.Panic(t, func() { objpool.New(objpool.Config[item]{KeptFields: []string{"data", "onwer"}}) }, `["onwer"]`)
}

func TestCheckElementsFindsWhatAJSONDecodeWouldLeak(t *testing.T) {
	type event struct {
		User string
		Tags []string
		raw  []byte
	}
	type batch struct{ Events []event }
	roundTrip := func(check bool, reset func(*batch)) {
		p := objpool.New(objpool.Config[batch]{CheckElements: check, Reset: reset})
		b := p.Get()
		if err := json.Unmarshal([]byte(`{"Events":[{"User":"ann","Tags":["a"]}]}`), b); err != nil {
			t.Fatal(err)
		}
		b.Events[0].raw = []byte("raw")
		p.Put(b)
	}
	cut := func(b *batch) { b.Events = b.Events[:0] }
	keepTags := func(clearThem bool) func(*batch) {
		return func(b *batch) {
			e := &b.Events[0]
			if clearThem {
				clear(e.Tags)
			}
			*e = event{Tags: e.Tags[:0], raw: e.raw[:0]}
			cut(b)
		}
	}

	roundTrip(false, cut)
	roundTrip(true, func(b *batch) { clear(b.Events); cut(b) })
	roundTrip(true, keepTags(true))
	for _, reset := range []func(*batch){cut, keepTags(false)} {
		expect.Panic(t, func() { roundTrip(true, reset) }, "Reset left an element beyond the length of field Events dirty")
	}
}
