package poolvet

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A guard is a parameter or a result that tells whether a function puts.
type guard struct {
	IsResult bool
	Index    int
	Constant string // "true" for a boolean, and "nil" for an error
	Equal    bool   // whether it equals that when the function puts
}

// summarizePut records if the function puts back a parameter, or a field of one.
func (t *tracer) summarizePut(sum *summary, exits []exit) {
	root, _ := t.origin.place.root().(*ssa.Parameter)
	path, fixed := t.origin.place.path()
	p := put{Param: slices.Index(t.fn.Params, root), Path: path}
	if p.Param < 0 || !fixed {
		return
	}
	var putting, others []exit
	for _, e := range exits {
		switch {
		case e.put == nil && e.tooBig:
		case e.put == nil:
			others = append(others, e)
		case len(path) > 0 && e.holders[t.origin.place].relation != self:
			return
		default:
			putting, p.Kind, p.Pool = append(putting, e), e.putKind, max(p.Pool, e.putPool)
		}
	}
	if len(putting) == 0 {
		return
	}
	if len(others) > 0 {
		if len(path) > 0 || p.Kind == kindClose || p.Kind == kindEmpty {
			return
		}
		// A result that is no guard may still tell the caller who owns the object.
		if p.Guards = t.findGuards(putting, others); p.Guards == nil {
			if p.Kind = kindMaybe; t.fn.Signature.Results().Len() > 0 || t.mayCountOwners() {
				return
			}
		}
	}
	if len(path) == 0 {
		p.Detaches = fieldsWhere(t.isDetached, putting)
	}
	sum.Puts = append(sum.Puts, p)
}

// findGuards returns the booleans and errors that are one way wherever the
// function puts, and the other way wherever it does not.
func (t *tracer) findGuards(putting, others []exit) (guards []guard) {
	var candidates []guard
	for i, param := range t.fn.Params {
		candidates = append(candidates, guard{Index: i, Constant: guardConstant(param.Type())})
	}
	results := t.fn.Signature.Results()
	for i := range results.Len() {
		candidates = append(candidates, guard{IsResult: true, Index: i, Constant: guardConstant(results.At(i).Type())})
	}
	for _, g := range candidates {
		always := func(exits []exit, want bool) bool {
			return !slices.ContainsFunc(exits, func(e exit) bool {
				var v ssa.Value
				if g.IsResult {
					v = e.ret.Results[g.Index]
				} else {
					v = t.fn.Params[g.Index]
				}
				equal, known := t.compares(e, v, g.Constant)
				return !known || equal != want
			})
		}
		for _, g.Equal = range []bool{true, false} {
			if g.Constant != "" && always(putting, g.Equal) && always(others, !g.Equal) {
				guards = append(guards, g)
			}
		}
	}
	return guards
}

func guardConstant(t types.Type) string {
	switch {
	case isError(t):
		return "nil"
	case isBasic(t, types.Bool):
		return "true"
	default:
		return ""
	}
}

// assume adds to s what must hold for a guarded call to put, or for it not to.
// It reports whether that can be so on this path.
func (t *tracer) assume(s *state, instr ssa.CallInstruction, guards []guard, puts bool) bool {
	return !slices.ContainsFunc(guards, func(g guard) bool { return !t.assumeGuard(s, instr, g, g.Equal == puts) })
}

// assumeGuard is assume for one guard, which is to equal its constant or not.
func (t *tracer) assumeGuard(s *state, instr ssa.CallInstruction, g guard, want bool) bool {
	if g.IsResult {
		if call := instr.Value(); call != nil {
			s.facts[t.equals(t.result(call, g.Index), g.Constant)] = want
		}
		return true
	}
	arg := arguments(instr.Common())[g.Index]
	c, sense := t.equals(t.name(arg), "nil"), true
	if g.Constant == "true" {
		c, sense = t.condition(arg)
	} else if neverNil(arg) {
		return !want
	}
	if value, known := s.facts.lookup(c); known {
		return value == (want == sense)
	}
	s.facts[c] = want == sense
	return true
}

// testsSetting reports whether cond asks if a field of something other than the
// object is set: whether it is true, or not nil.
func (t *tracer) testsSetting(s *state, cond ssa.Value) bool {
	if cmp, ok := cond.(*ssa.BinOp); ok && isNil(cmp.Y) {
		cond = cmp.X
	}
	return loadedField(cond) != nil && !isError(cond.Type()) && t.relation(s, loadedFrom(cond)) == unrelated
}

// mayCountOwners reports whether the function tests something that it, or a
// method that it asks, may have just counted down.
func (t *tracer) mayCountOwners() bool {
	return t.testsState(t.origin.place, func(store *ssa.Store) bool {
		op, ok := store.Val.(*ssa.BinOp)
		return ok && (op.Op == token.SUB || op.Op == token.ADD)
	})
}

var freeName = regexp.MustCompile(`^(?i:put|free|release|recycle)`)

// summarizeFree serves allocators such as mcache, which pool a slice by way of
// a header or a pointer that the trace cannot tie to it. A function is taken to
// put back its one slice if it is named for that, returns nothing, and puts
// something that it did not come by from a parameter.
func (c *checker) summarizeFree(fn *ssa.Function, sum *summary) {
	first := len(fn.Params) - fn.Signature.Params().Len()
	if len(sum.Puts) > 0 || !freeName.MatchString(fn.Name()) || fn.Signature.Results().Len() > 0 ||
		len(fn.Params) != first+1 || !isBytes(fn.Params[first].Type()) {
		return
	}
	puts, writes := false, false
	for call := range instructions[*ssa.Call](fn) {
		puts = puts || len(c.summaryOf(call.Common()).Puts) > 0
		// One that copies or writes the slice has a buffer of its own, as a Put into a store has.
		writes = writes || !isSize(call) && builtinOf(call) != "SliceData" && builtinOf(call) != "clear" && slices.Contains(call.Call.Args, ssa.Value(fn.Params[first]))
	}
	if puts && !writes {
		sum.Puts = []put{{Param: first}}
	}
}
