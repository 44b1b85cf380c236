package stock

import (
	"sync/atomic"

	"github.com/decant-db/decant/pool/internal/ledger"
)

// A slot holds at most one object, without a lock.
//
// It remembers the object that was last taken from it. When that object comes
// back, as it mostly does, no pointer is written, and so taking and returning
// are each one compare-and-swap of an integer, with no write barrier.
type slot struct {
	// state only grows, so a compare-and-swap that succeeds shows that item has
	// not changed since state was read. Its low bits are the phase.
	state atomic.Uint64
	item  atomic.Pointer[byte]

	_ [ledger.CacheLine - 16]byte
}

// The phases of a slot. Adding full to the state turns empty into full, and
// full into empty.
const (
	empty   = 0
	writing = 1 // item is being changed
	full    = 2
	phases  = 4
)

// take empties the slot and returns its object, or nil.
func (s *slot) take() object {
	state := s.state.Load()
	if x := s.item.Load(); state%phases == full && s.state.CompareAndSwap(state, state+full) {
		return x
	}
	return nil
}

// put fills the slot if it is empty.
func (s *slot) put(x object) bool {
	state := s.state.Load()
	if state%phases == empty && s.item.Load() == x {
		return s.state.CompareAndSwap(state, state+full)
	}
	return s.write(x, full)
}

// forget lets go of the object that was last taken, if the slot is empty.
func (s *slot) forget() {
	if s.item.Load() != nil {
		s.write(nil, phases)
	}
}

// write sets item and advances the state by step, if the slot is empty.
func (s *slot) write(x object, step uint64) bool {
	state := s.state.Load()
	if state%phases != empty || !s.state.CompareAndSwap(state, state+writing) {
		return false
	}
	s.item.Store(x)
	s.state.Store(state + step)
	return true
}

func (s *slot) isFull() bool { return s.state.Load()%phases == full }
