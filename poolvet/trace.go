package poolvet

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// These bound the work done for one object. A step costs one, and one more for each
// thing known on its path. A trace that runs out keeps its findings so far and
// tells callers nothing.
const (
	maxWork       = 2_000_000
	maxHelperWork = 50_000 // in a function that is only passed the object, and calls no pool
)

// A tracer follows one object through one function.
type tracer struct {
	*checker
	*places
	fn       *ssa.Function
	origin   origin
	source   get             // how the object was got, if it was
	budget   int             // work left to do
	stack    []*ssa.Function // fn and the literals being followed
	deferred *ssa.Defer      // the deferred call being followed
}

// An exit is a path that has reached a return.
type exit struct {
	*state
	ret *ssa.Return
}

// trace follows the object from o through fn. It reports what is wrong, adds
// what fn gets and puts to r, and returns fn's effect on the object.
func (c *checker) trace(fn *ssa.Function, r *result, o origin) effect {
	t := &tracer{checker: c, places: r.places, fn: fn, origin: o, budget: maxHelperWork}
	if r.callsPool {
		t.budget = maxWork
	}
	if call, ok := o.at.(*ssa.Call); ok {
		if g := c.summaryOf(call.Common()).Get; g != nil && t.result(call, g.Result) == o.place {
			t.source = *g
		}
	}
	start := &state{holders: map[*place]holder{}, facts: facts{}}
	if o.atEntry(fn) {
		t.bear(start)
	}
	exits := slices.DeleteFunc(t.walk(fn, start), func(e exit) bool { return !e.born })
	t.source.Counted = t.source.Counted || t.ownsParam(exits)
	for _, e := range exits {
		t.checkExit(e)
	}
	if t.budget < 0 {
		return unknownEffect
	}
	t.summarizeGet(&r.summary, exits)
	t.summarizePut(&r.summary, exits)
	return t.summarizeEffect(exits)
}

// bear starts to follow the object on the path s.
func (t *tracer) bear(s *state) {
	s.born = true
	s.hold(t.origin.place, self)
	for _, field := range t.source.Lent {
		s.facts[t.isLent(field)] = true
	}
	if known, ok := t.received(); ok {
		t.source.Counted = true
		maps.Copy(s.facts, known)
	}
	call, ok := t.origin.at.(*ssa.Call)
	if !ok {
		return
	}
	// A call that fails returns no object.
	results := call.Call.Signature().Results()
	if last := results.Len() - 1; last > 0 {
		switch typ := results.At(last).Type(); {
		case isError(typ):
			s.facts[t.equals(t.result(call, last), "nil")] = true
		case isBasic(typ, types.Bool):
			s.facts[t.equals(t.result(call, last), "true")] = true
		}
	}
}

// walk follows every path through fn from the state start.
func (t *tracer) walk(fn *ssa.Function, start *state) []exit {
	t.stack = append(t.stack, fn)
	defer func() { t.stack = t.stack[:len(t.stack)-1] }()

	var (
		exits   []exit
		queue   []stateKey // with the earliest block last, so that paths merge before they go on
		order   = postorder(fn)
		entered = map[stateKey]*state{}
	)
	enter := func(block *ssa.BasicBlock, s *state) {
		key := s.key(block)
		if old := entered[key]; old == nil {
			entered[key] = s
		} else if !old.facts.intersect(s.facts) {
			return
		}
		if !slices.Contains(queue, key) {
			i, _ := slices.BinarySearchFunc(queue, order[block.Index], func(k stateKey, n int) int { return order[k.block.Index] - n })
			queue = slices.Insert(queue, i, key)
		}
	}
	enter(fn.Blocks[0], start)
	for len(queue) > 0 {
		if t.budget -= len(queue); t.budget < 0 {
			break
		}
		key := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		block := key.block
		states := []*state{entered[key].clone()}
		for _, instr := range block.Instrs {
			states = flatMap(states, func(s *state) []*state { return t.step(instr, s) })
		}
		for _, s := range states {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
				exits = append(exits, exit{s, ret})
			}
			for i, next := range block.Succs {
				if s := t.branch(block, i, s); s != nil {
					t.cross(block, next, s)
					enter(next, s)
				}
			}
		}
	}
	return exits
}

func flatMap(states []*state, f func(*state) []*state) []*state {
	if len(states) == 1 {
		return f(states[0])
	}
	var out []*state
	for _, s := range states {
		out = append(out, f(s)...)
	}
	return out
}

// branch returns the state on the way to successor i of block, or nil if the
// path cannot go there.
func (t *tracer) branch(block *ssa.BasicBlock, i int, s *state) *state {
	test, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return s
	}
	cond, whenTrue := t.condition(test.Cond)
	want := whenTrue == (i == 0)
	if value, known := s.facts.lookup(cond); known && value != want {
		return nil
	}
	if cmp, ok := test.Cond.(*ssa.BinOp); ok && want && isNil(cmp.Y) && t.relation(s, cmp.X) == self {
		return nil // there is no object on this path
	}
	if cmp, ok := test.Cond.(*ssa.BinOp); ok && !want && cond.op == token.EQL && t.relation(s, cmp.X) == self && t.relation(s, cmp.Y) == self {
		return nil // the object is equal to itself
	}
	s = s.clone()
	s.facts[cond] = want
	s.tooBig = s.put == nil && t.origin.at == nil && t.fn.Signature.Results().Len() == 0 && computedFrom(test.Cond, isSize)
	if s.put != nil && s.putKind == kindMaybe && t.testsSetting(s, test.Cond) {
		clear(s.holders) // this may be the test that the wrapper made
	}
	if s.handoff != nil && t.loopWaits(block) {
		s.endHandoff()
	}
	return s
}

// isSize reports whether v is the length or capacity of something.
func isSize(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok {
		return false
	}
	switch builtinName(call.Common()) + methodName(call.Common()) {
	case "len", "cap", "Len", "Cap", "Size":
		return true
	}
	return false
}

// cross moves s along the edge between two blocks: it assigns the φ-nodes, all
// at once, and drops the registers that go out of scope.
func (t *tracer) cross(from, to *ssa.BasicBlock, s *state) {
	edge := slices.Index(to.Preds, from)
	var phis, values []ssa.Value
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		phis, values = append(phis, phi), append(values, phi.Edges[edge])
	}
	t.assign(s, phis, values)
	s.drop(func(p *place, _ holder) bool {
		def, ok := p.root().(ssa.Instruction)
		return ok && !p.isCell() && def.Parent() == to.Parent() && !def.Block().Dominates(to) && !t.awaitedByDefer(s, p)
	})
}

// assign sets the registers dsts to values, all at once.
func (t *tracer) assign(s *state, dsts, values []ssa.Value) {
	holders, known := map[*place]holder{}, facts{}
	for i, dst := range dsts {
		if h := t.holder(s, values[i]); h.relation != unrelated {
			holders[t.register(dst)] = h
		}
		maps.Copy(known, t.carried(s.facts, t.register(dst), values[i]))
	}
	for _, dst := range dsts {
		t.redefine(s, dst)
	}
	maps.Copy(s.holders, holders)
	maps.Copy(s.facts, known)
}

// redefine forgets what v was in an earlier turn of a loop.
func (t *tracer) redefine(s *state, v ssa.Value) {
	t.budget -= 1 + len(s.holders) + len(s.facts)
	register := t.register(v)
	s.forget(func(p *place) bool {
		if !p.dependsOn(register) {
			return false
		}
		if _, held := s.holders[p]; held && t.awaitedByDefer(s, p) {
			s.kept = true // the deferred call has the old value
		}
		return true
	})
}

// awaitedByDefer reports whether a pending deferred call refers to p.
func (t *tracer) awaitedByDefer(s *state, p *place) bool {
	for _, d := range s.defers {
		operands := arguments(d.Common())
		if closure, ok := d.Call.Value.(*ssa.MakeClosure); ok {
			operands = slices.Concat(operands, closure.Bindings)
		}
		if slices.ContainsFunc(operands, func(v ssa.Value) bool { return p.dependsOn(t.register(v)) }) {
			return true
		}
	}
	return false
}

// holder returns v's tie to the object on the path s.
func (t *tracer) holder(s *state, v ssa.Value) holder {
	if len(s.holders) == 0 {
		return holder{}
	}
	if h, ok := s.holders[t.register(v)]; ok {
		return h
	}
	if h := t.contained(s, v); h.relation != unrelated {
		return holder{relation: container, field: h.field}
	}
	return holder{}
}

func (t *tracer) relation(s *state, v ssa.Value) relation { return t.holder(s, v).relation }

// contained returns the closest of the holders that are now inside v, if v is a
// closure, or points to a local variable, a literal or what a call has made.
func (t *tracer) contained(s *state, v ssa.Value) (closest holder) {
	consider := func(h holder) {
		if h.relation > closest.relation || h.relation == closest.relation && h.field < closest.field {
			closest = h
		}
	}
	name := t.name(v)
	if closure, ok := name.value.(*ssa.MakeClosure); ok {
		for i, b := range closure.Bindings {
			consider(s.holders[t.register(b)])
			if h := t.contained(s, b); h.relation != unrelated && t.reaches(s, closure.Fn.(*ssa.Function).FreeVars[i]) {
				consider(h)
			}
		}
		return closest
	}
	_, local := name.value.(*ssa.Alloc)
	if local || !name.isCell() && !outlives(name, t.fn) && underlyingIs[*types.Pointer](unconverted(v).Type()) {
		for p, h := range s.holders {
			if p.below(name) && (local || h.stored != nil) {
				consider(h)
			}
		}
	}
	return closest
}

// reaches reports whether a literal may get to the object through a variable that
// it captures. It cannot if it uses only other fields of a struct.
func (t *tracer) reaches(s *state, free *ssa.FreeVar) bool {
	return slices.ContainsFunc(*free.Referrers(), func(use ssa.Instruction) bool {
		addr, ok := use.(*ssa.FieldAddr)
		return !ok || slices.ContainsFunc(s.sortedHolders(), func(p *place) bool { return p.below(t.name(addr)) })
	})
}

// position returns where instr is in the source, or the nearest place after
// it when it is implicit.
func position(instr ssa.Instruction) token.Pos {
	instrs := instr.Block().Instrs
	for _, next := range instrs[slices.Index(instrs, instr):] {
		if next.Pos().IsValid() {
			return next.Pos()
		}
	}
	if _, ok := instr.(*ssa.Return); ok && instr.Parent().Syntax() != nil {
		return instr.Parent().Syntax().End() - 1
	}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil && (*operand).Pos().IsValid() {
			return (*operand).Pos()
		}
	}
	return instr.Parent().Pos()
}
