package poolvet

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A relation is how a value is tied to the traced object.
type relation uint8

const (
	unrelated relation = iota
	container          // a struct, slice or closure with a related value in it
	wrapper            // a reader or writer on top of the object
	alias              // a pointer or slice into the object's memory
	self               // the object
)

// A holder is a place's tie to the traced object.
type holder struct {
	relation relation
	field    string          // the object's field that an alias comes from, if that is known
	stored   ssa.Instruction // what put it in this cell
	read     bool            // the function has read this cell since
	unsure   bool            // a call may have changed this cell since
}

// A status is what has happened to the traced object on one path.
type status struct {
	born      bool
	put       ssa.CallInstruction // gave it back
	putKind   putKind
	putPool   string          // the sync.Pool that it went back to without a reset
	handoff   ssa.Instruction // gave it to another goroutine, with no wait since
	handed    relation        // what handoff gave
	escape    ssa.Instruction // stored it in a map that outlives the function
	escaped   relation        // what escape stored
	escapedTo *place          // that map, or nil if a callee stored it in a global
	contents  contents
	appended  bool  // it was written to while it held old contents
	kept      bool  // something else may have become its owner
	retained  bool  // it has another owner, which keeps its aliases valid
	spare     uint8 // Retains whose result was dropped, and that are still to be given away
	tooBig    bool  // the last branch tested a size, as a Put wrapper does to drop an object
	reported  bool
}

// A state is everything known on one path.
type state struct {
	status
	holders map[*place]holder
	defers  []*ssa.Defer
	facts   facts
}

func (s *state) clone() *state {
	return &state{s.status, maps.Clone(s.holders), slices.Clone(s.defers), maps.Clone(s.facts)}
}

// hold records that p now has the relation r to the object.
func (s *state) hold(p *place, r relation) {
	if r != unrelated {
		s.holders[p] = holder{relation: r}
	}
}

// drop removes the holders that match.
func (s *state) drop(match func(*place, holder) bool) { maps.DeleteFunc(s.holders, match) }

// forget removes what is known of the places that match.
func (s *state) forget(match func(*place) bool) {
	s.drop(func(p *place, _ holder) bool { return match(p) })
	s.facts.forget(match)
}

// sortedHolders returns the places that hold the object, in a fixed order.
func (s *state) sortedHolders() []*place {
	return slices.SortedFunc(maps.Keys(s.holders), func(p, q *place) int { return p.id - q.id })
}

// A stateKey is equal for the paths that are merged on entry to a block.
type stateKey struct {
	block  *ssa.BasicBlock
	status status
	rest   string
}

func (s *state) key(block *ssa.BasicBlock) stateKey {
	var rest []byte
	for _, p := range s.sortedHolders() {
		h := s.holders[p]
		rest = fmt.Append(rest, p.id, h.relation, h.unsure, ";")
	}
	for _, d := range s.defers {
		rest = fmt.Append(rest, d.Pos(), ";")
	}
	return stateKey{block, s.status, string(rest)}
}
