package poolvet

import (
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// A place names a value by how it is reached: an SSA register followed by
// steps. The field x.buf is the register x, then ".0" for the field's address,
// then "*" for what is there. Places are interned, so two loads of one field
// have the same *place.
type place struct {
	id int
	placeKey
}

type placeKey struct {
	value  ssa.Value // of a register
	parent *place
	step   string // ".N", "[]", "*", "#N" for a result, "len", or a constant's text
	index  *place // of a "[]" step
}

func fieldStep(index int) string { return "." + strconv.Itoa(index) }

// isCell reports whether p is in memory.
func (p *place) isCell() bool { return p.step == "*" }

// root returns the register that p starts from.
func (p *place) root() ssa.Value {
	for p.parent != nil {
		p = p.parent
	}
	return p.value
}

// path returns the steps from p's root to p, and false if one is an index.
func (p *place) path() ([]string, bool) {
	var steps []string
	for ; p.parent != nil; p = p.parent {
		if p.index != nil {
			return nil, false
		}
		steps = append(steps, p.step)
	}
	slices.Reverse(steps)
	return steps, true
}

// dependsOn reports whether p is q, or changes its meaning when q changes.
func (p *place) dependsOn(q *place) bool {
	return p != nil && (p == q || p.parent.dependsOn(q) || p.index.dependsOn(q))
}

// below reports whether p is reached through q.
func (p *place) below(q *place) bool { return p.parent.dependsOn(q) }

// isVariable reports whether p is the content of a local variable.
func (p *place) isVariable() bool {
	if !p.isCell() {
		return false
	}
	_, ok := p.parent.value.(*ssa.Alloc)
	return ok
}

// places names the values of a declared function and of the literals in it.
type places struct {
	interned  map[placeKey]*place
	names     map[ssa.Value]*place
	bindings  map[*ssa.FreeVar]ssa.Value
	variables map[ssa.Value][]*ssa.Store // by address, with captured variables resolved
	stores    map[*place][]*ssa.Store    // by cell
}

func newPlaces(fn *ssa.Function) *places {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	fns := family(fn)
	ps := &places{
		interned:  map[placeKey]*place{},
		names:     map[ssa.Value]*place{},
		bindings:  map[*ssa.FreeVar]ssa.Value{},
		variables: map[ssa.Value][]*ssa.Store{},
		stores:    map[*place][]*ssa.Store{},
	}
	for closure := range instructions[*ssa.MakeClosure](fns...) {
		for i, free := range closure.Fn.(*ssa.Function).FreeVars {
			ps.bindings[free] = closure.Bindings[i]
		}
	}
	for store := range instructions[*ssa.Store](fns...) {
		addr := ps.bound(store.Addr)
		ps.variables[addr] = append(ps.variables[addr], store)
	}
	for store := range instructions[*ssa.Store](fns...) {
		cell := ps.cell(store.Addr)
		ps.stores[cell] = append(ps.stores[cell], store)
	}
	return ps
}

func (ps *places) intern(key placeKey) *place {
	p := ps.interned[key]
	if p == nil {
		p = &place{id: len(ps.interned), placeKey: key}
		ps.interned[key] = p
	}
	return p
}

// follow returns the place reached from p by steps.
func (ps *places) follow(p *place, steps ...string) *place {
	for _, step := range steps {
		p = ps.intern(placeKey{parent: p, step: step})
	}
	return p
}

// bound resolves a captured variable to its declaration.
func (ps *places) bound(v ssa.Value) ssa.Value {
	if free, ok := v.(*ssa.FreeVar); ok && ps.bindings[free] != nil {
		return ps.bound(ps.bindings[free])
	}
	return v
}

// register returns the place of v itself.
func (ps *places) register(v ssa.Value) *place {
	if extract, ok := v.(*ssa.Extract); ok {
		return ps.result(extract.Tuple, extract.Index)
	}
	return ps.intern(placeKey{value: ps.bound(v)})
}

// result returns the place of result i of v, which need not be a tuple.
func (ps *places) result(v ssa.Value, i int) *place {
	if !underlyingIs[*types.Tuple](v.Type()) {
		return ps.register(v)
	}
	return ps.follow(ps.register(v), "#"+strconv.Itoa(i))
}

// cell returns the place that addr points to.
func (ps *places) cell(addr ssa.Value) *place { return ps.follow(ps.name(addr), "*") }

// constant returns the place that all constants equal to c share.
func (ps *places) constant(c *ssa.Const) *place {
	if c.Value == nil {
		return ps.literal("nil")
	}
	return ps.literal(c.Value.ExactString())
}

func (ps *places) literal(text string) *place { return ps.intern(placeKey{step: text}) }

func (p *place) isConstant() bool { return p.value == nil && p.parent == nil }

// name returns the place that v has in common with other spellings of the
// same value.
func (ps *places) name(v ssa.Value) *place {
	p := ps.names[v]
	if p == nil {
		ps.names[v] = ps.register(v) // ends the cycle in x = x.next
		p = ps.spell(v)
		ps.names[v] = p
	}
	return p
}

func (ps *places) spell(v ssa.Value) *place {
	if x := converted(v); x != nil {
		return ps.name(x)
	}
	if addr := loadedFrom(v); addr != nil {
		if only := ps.onlyValue(addr); only != nil {
			return ps.name(only)
		}
		if usedAtOnce(v.(*ssa.UnOp)) {
			return ps.cell(addr)
		}
	}
	switch v := v.(type) {
	case *ssa.Const:
		return ps.constant(v)
	case *ssa.FieldAddr:
		return ps.follow(ps.name(v.X), fieldStep(v.Field))
	case *ssa.IndexAddr:
		return ps.intern(placeKey{parent: ps.name(v.X), step: "[]", index: ps.name(v.Index)})
	case *ssa.Slice:
		if _, literal := v.X.(*ssa.Alloc); literal {
			return ps.name(v.X)
		}
	case *ssa.Call:
		if name := builtinName(v.Common()); name == "len" || name == "cap" {
			return ps.follow(ps.name(v.Call.Args[0]), name)
		}
	}
	return ps.register(v)
}

// onlyValue returns the value of a variable that is assigned only where it is
// declared, or nil. Such a variable is in memory because a literal captures it.
func (ps *places) onlyValue(addr ssa.Value) ssa.Value {
	variable, ok := ps.bound(addr).(*ssa.Alloc)
	if !ok || len(ps.variables[variable]) != 1 {
		return nil
	}
	store := ps.variables[variable][0]
	if _, constant := store.Val.(*ssa.Const); constant || store.Block() != variable.Block() {
		return nil
	}
	return store.Val
}

// usedAtOnce reports whether every use of load comes before anything could be
// stored over its cell, so that the cell can stand for it.
func usedAtOnce(load *ssa.UnOp) bool {
	instrs := load.Block().Instrs
	unseen := len(*load.Referrers())
	for _, instr := range instrs[slices.Index(instrs, ssa.Instruction(load))+1:] {
		for _, operand := range instr.Operands(nil) {
			if *operand == load {
				unseen--
			}
		}
		if store, ok := instr.(*ssa.Store); unseen <= 0 || ok && types.Identical(store.Val.Type(), load.Type()) {
			break
		}
	}
	return unseen <= 0
}
