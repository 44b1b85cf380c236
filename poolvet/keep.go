package poolvet

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A storage says where a function keeps a slice that it is passed.
type storage struct {
	Param int      // the parameter that it is reached through, or -1 for a global
	Path  []string // the steps from there; none if it is in a map or at some index
	Field string   // the first of those steps, by name
	As    relation // alias, or container if it is an element of what is there
}

// summarizeStorage returns where the function leaves the object, if it does on
// some path. A field that the function goes on to read is its working state, as
// a parser's input is, and does not count.
func (t *tracer) summarizeStorage(exits []exit) *storage {
	for _, e := range exits {
		if e.put != nil {
			continue
		}
		if e.escape != nil {
			if where := t.storageAt(e.escapedTo, e.escaped); where != nil {
				where.Path = nil
				return where
			}
		}
		for _, cell := range e.sortedHolders() {
			if h := e.holders[cell]; cell.isCell() && h.stored != nil && !h.read && h.relation != wrapper {
				if where := t.storageAt(cell, h.relation); where != nil {
					return where
				}
			}
		}
	}
	return nil
}

// storageAt describes a place, which is nil for some global. It returns nil
// unless the function's caller can reach the place.
func (t *tracer) storageAt(p *place, r relation) *storage {
	if p == nil || isGlobal(p.root()) {
		return &storage{Param: -1, As: min(r, alias)}
	}
	param, _ := p.root().(*ssa.Parameter)
	i := slices.Index(t.fn.Params, param)
	if i < 0 {
		return nil
	}
	where := &storage{Param: i, As: min(r, alias)}
	where.Path, _ = p.path()
	if fields, ok := pointee(param.Type()).Underlying().(*types.Struct); ok && len(where.Path) > 0 {
		for j := range fields.NumFields() {
			if where.Path[0] == fieldStep(j) {
				where.Field = fields.Field(j).Name()
			}
		}
	}
	return where
}

func isGlobal(v ssa.Value) bool {
	_, ok := v.(*ssa.Global)
	return ok
}

// keep applies a call that stores pooled memory somewhere.
func (t *tracer) keep(instr ssa.CallInstruction, s *state, h holder, where *storage) {
	r := min(h.relation, where.As)
	if where.Param < 0 {
		s.escape, s.escaped, s.escapedTo = instr, r, nil
		return
	}
	owner := arguments(instr.Common())[where.Param]
	switch name := t.name(owner); {
	case t.relation(s, owner) >= alias: // the object keeps its own memory
	case len(where.Path) > 0:
		s.holders[t.follow(name, where.Path...)] = holder{relation: r, field: h.field, stored: instr}
	case outlives(name, t.fn):
		s.escape, s.escaped, s.escapedTo = instr, r, name
	default:
		s.hold(t.register(owner), container)
	}
}

// noteLending applies a call, such as x.init(dst), that puts a slice of the
// caller's, or nil, into a field of the object.
func (t *tracer) noteLending(call *ssa.CallCommon, s *state) {
	args := arguments(call)
	if !slices.ContainsFunc(args, func(arg ssa.Value) bool { return t.relation(s, arg) == self }) {
		return
	}
	for i, arg := range args {
		if !isSlice(arg.Type()) || t.relation(s, arg) != unrelated || !isNil(arg) && !t.comesFromCaller(arg, 0) {
			continue
		}
		if where := t.effectOf(call, i).Stores; where != nil && where.Field != "" && t.relation(s, args[where.Param]) == self {
			s.facts[t.isLent(where.Field)] = true
		}
	}
}
