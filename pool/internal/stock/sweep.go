package stock

import (
	"runtime"
	"slices"
	"sync"
	"weak"
)

// A roster is a list of objects that does not keep them alive.
type roster[T any] struct {
	mu      sync.Mutex
	members []weak.Pointer[T]
}

func (r *roster[T]) add(p *T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = append(r.members, weak.Make(p))
}

// visit calls f for each member that is still alive, and forgets the rest.
func (r *roster[T]) visit(f func(*T)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members = slices.DeleteFunc(r.members, func(member weak.Pointer[T]) bool {
		p := member.Value()
		if p != nil {
			f(p)
		}
		return p == nil
	})
}

var (
	toSweep       roster[shelf]
	startSweeping sync.Once
)

// sweep lets the garbage collector at the objects that nobody is using.
func (s *shelf) sweep() {
	for i := range s.fronts {
		s.fronts[i].retire()
	}
	if s.rack != nil {
		s.rack.forget()
	}
}

// sweepAfterEachGC has s swept after every garbage collection of its life.
func (s *shelf) sweepAfterEachGC() {
	s.swept.Do(func() {
		toSweep.add(s)
		startSweeping.Do(awaitGC)
	})
}

// awaitGC makes a piece of garbage whose collection starts the next sweep. The
// piece holds a pointer so that the runtime does not pack it with live objects.
func awaitGC() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		toSweep.visit((*shelf).sweep)
		awaitGC()
	}, struct{}{})
}
