package objpool_test

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"pgregory.net/rapid"

	"github.com/decant-db/decant/pool/internal/expect"
	"github.com/decant-db/decant/pool/objpool"
	"github.com/decant-db/decant/pool/pooltest"
)

func TestMain(m *testing.M) { expect.Seeded(m) }

// item has no Reset method. Its pointers keep the runtime from packing several
// items into one allocation, which would be collected only as a whole.
type item struct {
	owner int
	data  []byte
}

// eachKind runs a test on an unbounded pool and on bounded ones whose bounds are
// below, at and above the number of shards.
func eachKind(t *testing.T, test func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item])) {
	t.Run("unbounded", func(t *testing.T) { test(t, objpool.New[item]) })
	for name, n := range map[string]int{"bound of 1": 1, "bound of 3": 3, "bound of 64": 64, "bound of 100": 100} {
		t.Run(name, func(t *testing.T) {
			test(t, func(cfg objpool.Config[item]) *objpool.Pool[item] { return &objpool.NewBounded(n, cfg).Pool })
		})
	}
}

func TestResetIsTheConfigsThenTheTypesThenZeroing(t *testing.T) {
	configured := objpool.New(objpool.Config[bytes.Buffer]{Reset: func(b *bytes.Buffer) { *b = bytes.Buffer{} }})
	b := configured.Get()
	b.WriteString("secret")
	configured.Put(b)
	if b.Cap() != 0 {
		t.Error("Config.Reset was not used")
	}

	byMethod := objpool.New(objpool.Config[bytes.Buffer]{})
	b = byMethod.Get()
	b.WriteString("secret")
	byMethod.Put(b)
	if b.Len() != 0 || b.Cap() == 0 {
		t.Errorf("length %d and capacity %d: the type's Reset was not used", b.Len(), b.Cap())
	}

	zeroing := objpool.New(objpool.Config[item]{New: func() *item { return new(item) }})
	x := zeroing.Get()
	*x = item{1, []byte("secret")}
	zeroing.Put(x)
	if x.owner != 0 || x.data != nil {
		t.Errorf("%+v was not zeroed", x)
	}
}

func TestAConfigThatCannotWorkIsRefused(t *testing.T) {
	undone := objpool.Config[item]{Name: "items", New: func() *item { return &item{data: make([]byte, 0, 64)} }}
	expect.Panic(t, func() { objpool.New(undone) }, `"items"`, "would zero it", "Config.Reset")
	expect.Panic(t, func() { objpool.NewBounded(1, undone) }, "would zero it")
	expect.Panic(t, func() { objpool.NewShared(undone) }, "would zero it")
	expect.Panic(t, func() { objpool.NewBounded(0, objpool.Config[item]{}) }, "objpool_test.item", "at least 1")
	expect.Panic(t, func() { objpool.New(objpool.Config[struct{}]{}) }, "size zero")

	p := objpool.New(objpool.Config[bytes.Buffer]{New: func() *bytes.Buffer { return nil }})
	expect.Panic(t, func() { p.Get() }, "New returned nil")
}

func TestAnObjectThatKeepRefusesIsResetAndDropped(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		name := expect.Name()
		p := newPool(objpool.Config[item]{Name: name, Keep: func(x *item) bool { return len(x.data) <= 1024 }})
		huge := p.Get()
		huge.data = make([]byte, 1025)
		p.Put(huge)
		if s := expect.Stat(name); s.Drops != 1 || s.Returns != 0 || huge.data != nil {
			t.Errorf("%+v, and %d bytes left", s, len(huge.data))
		}
		for range 100 {
			x := p.Get()
			if x == huge {
				t.Fatal("the dropped object came back")
			}
			p.Put(x)
		}
	})
}

func TestAPoolDoesNotHoldOnToAnObjectThatItDropped(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		p := newPool(objpool.Config[item]{Keep: func(x *item) bool { return x.owner == 0 }})
		for range 1000 { // enough for the goroutine's own slot to remember the object
			p.Put(p.Get())
		}
		x := p.Get()
		x.owner = 1
		dropped := weak.Make(x)
		p.Put(x)
		expect.Collected(t, "the dropped object", func() bool { return dropped.Value() == nil })
		runtime.KeepAlive(p)
	})
}

func TestPutIgnoresNil(t *testing.T) {
	p := objpool.New(objpool.Config[item]{})
	p.Put(nil)
	if p.Get() == nil {
		t.Error("Get returned nil")
	}
}

func TestGetAndPutDoNotAllocate(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		p := newPool(objpool.Config[item]{})
		pooltest.MaxAllocs(t, 0, func() {
			for range 1000 {
				p.Put(p.Get())
			}
		})
	})
}

func TestTheGarbageCollectorFreesIdleObjects(t *testing.T) {
	if pooltest.Checked {
		t.Skip("checked mode holds idle objects in quarantine")
	}
	p := objpool.New(objpool.Config[item]{})
	var last weak.Pointer[item]
	for range 1000 { // enough for the object to settle in the processor's cache
		x := p.Get()
		last = weak.Make(x)
		p.Put(x)
	}
	expect.Collected(t, "the idle object", func() bool { return last.Value() == nil })
	runtime.KeepAlive(p)
}

func TestAnUnreachablePoolIsFreedWithItsObjects(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		p := newPool(objpool.Config[item]{})
		var last weak.Pointer[item]
		for range 1000 {
			x := p.Get()
			last = weak.Make(x)
			p.Put(x)
		}
		expect.Collected(t, "the pool's object", func() bool { return last.Value() == nil })
	})
}

func TestAFilledBoundedPoolKeepsExactlyItsBoundAcrossCollections(t *testing.T) {
	for _, bound := range []int{1, 2, 3, 63, 64, 65, 200} {
		made := 0
		p := objpool.NewBounded(bound, objpool.Config[item]{
			New:   func() *item { made++; return new(item) },
			Reset: func(*item) {},
		})
		p.Put(p.Get())
		p.Fill()
		p.Fill()
		if made != bound {
			t.Fatalf("made %d objects to fill a pool of %d", made, bound)
		}
		for round := 1; round <= 2; round++ {
			runtime.GC()
			runtime.GC()
			var held []*item
			for range bound + 5 {
				held = append(held, p.Get())
			}
			if want := bound + 5*round; made != want {
				t.Fatalf("bound %d, round %d: made %d objects, want %d", bound, round, made, want)
			}
			for _, x := range held {
				p.Put(x)
			}
		}
	}
}

func TestAnySequenceOfCallsGivesEachObjectOneOwnerAndNoOldData(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		rapid.Check(t, func(t *rapid.T) {
			name := expect.Name()
			p := newPool(objpool.Config[item]{Name: name, Keep: func(x *item) bool { return x.owner%5 != 0 }})
			var held []*item
			for step, choice := range rapid.SliceOfN(rapid.IntRange(-8, 7), 150, 300).Draw(t, "steps") {
				if choice >= 0 && len(held) > 0 {
					i := choice % len(held)
					p.Put(held[i])
					held = slices.Delete(held, i, i+1)
					continue
				}
				x := p.Get()
				if x.owner != 0 || slices.Contains(held, x) {
					t.Fatalf("step %d got the object of step %d", step+1, x.owner)
				}
				x.owner = step + 1
				held = append(held, x)
			}
			if s := expect.Stat(name); s.InUse != uint64(len(held)) {
				t.Fatalf("%+v with %d objects held", s, len(held))
			}
		})
	})
}

func TestGoroutinesNeverShareAnObject(t *testing.T) {
	eachKind(t, func(t *testing.T, newPool func(objpool.Config[item]) *objpool.Pool[item]) {
		name := expect.Name()
		p := newPool(objpool.Config[item]{Name: name})
		handOver := make(chan *item, 4)
		var clashes atomic.Int64
		var workers, closer sync.WaitGroup
		closer.Go(func() {
			for x := range handOver {
				p.Put(x)
			}
		})
		for id := 1; id <= 100; id++ { // more goroutines than processors
			workers.Go(func() {
				for round := range 200 {
					x := p.Get()
					previous := x.owner
					x.owner = id
					switch {
					case id == 1 && round%50 == 0:
						runtime.GC() // retires the caches under the others
					case round%16 == 0:
						runtime.Gosched()
					}
					if previous != 0 || x.owner != id {
						clashes.Add(1)
					}
					if round%10 == 0 {
						handOver <- x
					} else {
						p.Put(x)
					}
				}
			})
		}
		workers.Wait()
		close(handOver)
		closer.Wait()
		if s := expect.Stat(name); clashes.Load() != 0 || s.InUse != 0 {
			t.Errorf("%d clashes, %+v", clashes.Load(), s)
		}
	})
}
