package poolvet

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file decides which fields of a pooled object lead to memory that goes
// back to the pool with it. The package's stores give the rule for each field,
// and a path's own stores make the exceptions.

// fieldUse is what a package does with one field.
type fieldUse struct {
	recycled bool // it is cleared or reset
	cut      bool // it is cut to length zero
	filled   bool // it may be given new memory, or its own with more in it
	pooled   bool // its value goes to a pool of its own
	made     bool // a literal gives it new memory
	grown    bool // it is appended to
	replaced bool // it is given something else
}

// isReused reports whether the field's memory is meant to serve one user after
// another. Any other field may just point to something that the user owns.
func (u fieldUse) isReused() bool {
	return u.recycled || u.pooled || u.cut && u.filled || (u.cut || u.made || u.grown) && !u.replaced
}

// isArena reports whether the field is only ever appended to, so that what one
// user has added is never written again.
func (u fieldUse) isArena() bool { return u.grown && !u.cut && !u.recycled && !u.pooled }

func (c *checker) findFieldUses() map[*types.Var]fieldUse {
	uses := map[*types.Var]fieldUse{}
	for store := range instructions[*ssa.Store](c.funcs...) {
		addr, ok := store.Addr.(*ssa.FieldAddr)
		if !ok {
			continue
		}
		field := fieldOf(addr)
		u := uses[field]
		u.filled = u.filled || mayFill(store.Val, field)
		_, inLiteral := addr.X.(*ssa.Alloc)
		switch base, emptied := regrownFrom(store.Val); {
		case isFresh(store.Val):
			u.made = u.made || inLiteral
		case emptied && (loadedField(base) == field || base != store.Val && isEmptied(store.Val)):
			u.cut = true
		case loadedField(base) == field:
			u.grown = u.grown || base != store.Val && !underlyingIs[*types.Basic](field.Type()) && builtinOf(store.Val) == "append"
		case !isFresh(base):
			u.replaced = true
		}
		uses[field] = u
	}
	for instr := range instructions[ssa.CallInstruction](c.funcs...) {
		call := instr.Common()
		for i, arg := range arguments(call) {
			if field := loadedField(unconverted(arg)); field != nil {
				u := uses[field]
				u.recycled = u.recycled || builtinName(call) == "clear" && !isSlice(arg.Type()) || methodName(call) == "Reset" && isBuffer(arg.Type())
				u.pooled = u.pooled || c.putsArgument(call, i)
				uses[field] = u
			}
		}
	}
	return uses
}

// putsArgument reports whether call is known, before this package's own
// functions are, to put back its argument i.
func (c *checker) putsArgument(call *ssa.CallCommon, i int) bool {
	if fn := callee(call); fn != nil {
		if s := c.declaredSummary(fn); s != nil {
			return slices.ContainsFunc(s.Puts, func(p put) bool { return p.Param == i && len(p.Path) == 0 && p.Kind != kindClose })
		}
	}
	return false
}

// putsField reports whether fn itself gives a field's value to a pool.
func (c *checker) putsField(fn *ssa.Function, field *types.Var) bool {
	for call := range instructions[ssa.CallInstruction](fn) {
		for i, arg := range arguments(call.Common()) {
			if loadedField(unconverted(arg)) == field && c.putsArgument(call.Common(), i) {
				return true
			}
		}
	}
	return false
}

// mayFill reports whether v, stored in field, may be new memory or the field's
// own with more in it.
func mayFill(v ssa.Value, field *types.Var) bool {
	return !isEmptied(v) && computedFrom(v, func(from ssa.Value) bool {
		base, _ := regrownFrom(from)
		_, merged := base.(*ssa.Phi)
		return merged || isFresh(base) || loadedField(base) == field
	})
}

// regrownFrom returns the slice that v comes from by slicing and appending, and
// whether that cut it to length zero.
func regrownFrom(v ssa.Value) (base ssa.Value, emptied bool) {
	for {
		if slice, ok := v.(*ssa.Slice); ok && !isFresh(v) {
			v, emptied = slice.X, emptied || isEmptied(slice)
		} else if dst := appendedTo(v); dst != nil {
			v = dst
		} else {
			return v, emptied
		}
	}
}

// appendedTo returns the dst of append(dst, ...) or AppendX(dst, ...), or nil.
func appendedTo(v ssa.Value) ssa.Value {
	call, ok := v.(*ssa.Call)
	if !ok {
		return nil
	}
	for i, arg := range arguments(call.Common()) {
		if fn := callee(call.Common()); builtinOf(v) == "append" || fn != nil && isAppendStyle(fn, i) {
			return arg
		}
	}
	return nil
}

func builtinOf(v ssa.Value) string {
	if call, ok := v.(*ssa.Call); ok {
		return builtinName(call.Common())
	}
	return ""
}

// loadedField returns the field that v is read from, or nil.
func loadedField(v ssa.Value) *types.Var {
	if addr, ok := loadedFrom(v).(*ssa.FieldAddr); ok {
		return fieldOf(addr)
	}
	return nil
}

// isFresh reports whether v is newly made memory of a kind that pools reuse.
func isFresh(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.MakeSlice, *ssa.MakeMap:
		return true
	case *ssa.Slice:
		_, ok := v.X.(*ssa.Alloc)
		return ok
	case *ssa.Alloc:
		return isBuffer(v.Type())
	}
	return false
}

// staysWithObject reports whether the value that load reads out of the object
// is memory that the object's next user will get too. from holds the address.
func (t *tracer) staysWithObject(s *state, load *ssa.UnOp, from holder) bool {
	if s.facts[t.isLent(from.field)] {
		return false
	}
	switch addr := load.X.(type) {
	case *ssa.FieldAddr:
		field := fieldOf(addr)
		if field.Pkg() != t.pass.Pkg {
			return isBytes(field.Type())
		}
		return t.fields[field].isReused()
	case *ssa.IndexAddr:
		if call, ok := addr.X.(*ssa.Call); ok && callee(call.Common()) != nil && splitFuncs.MatchString(qualifiedName(callee(call.Common()))) {
			return true
		}
	case *ssa.Convert: // *(*string)(unsafe.Pointer(&x.buf))
		return isSlice(load.Type()) || isBasic(load.Type(), types.String)
	}
	return from.relation == self && isSlice(load.Type())
}

// isLent is the condition that a field of the object has the caller's own memory.
func (ps *places) isLent(field string) condition {
	return condition{token.DEFINE, ps.literal(field), ps.literal(field)}
}

// isDetached is the condition that a field no longer has the memory that it came with.
func (ps *places) isDetached(field string) condition {
	return condition{token.ASSIGN, ps.literal(field), ps.literal(field)}
}

// wholeObject stands for all the fields of an object.
const wholeObject = "*"

// fieldsWhere lists the fields of which a condition holds at each exit.
func fieldsWhere(is func(string) condition, exits []exit) (fields []string) {
	if len(exits) == 0 {
		return nil
	}
	for c := range exits[0].facts {
		if c == is(c.x.step) && !slices.ContainsFunc(exits, func(e exit) bool { return !e.facts[c] }) {
			fields = append(fields, c.x.step)
		}
	}
	slices.Sort(fields)
	return fields
}

// replaceField applies a store, into the object, of a value that is no part of it.
func (t *tracer) replaceField(store *ssa.Store, s *state, target holder) {
	typ, field := store.Val.Type(), target.field
	addr, isField := store.Addr.(*ssa.FieldAddr)
	switch {
	case target.relation == self && underlyingIs[*types.Struct](typ):
		t.detach(s, wholeObject)
	case isField && (underlyingIs[*types.Basic](typ) || underlyingIs[*types.Array](typ) || t.origin.param() != nil && t.putsField(store.Parent(), fieldOf(addr))):
		// These replace no memory, or else that memory has gone to a pool as well.
	case isField && field != "":
		t.detach(s, field)
		if t.comesFromCaller(store.Val, 0) {
			s.facts[t.isLent(field)] = true
		} else if isFresh(store.Val) || isNil(store.Val) {
			delete(s.facts, t.isLent(field))
		}
	}
	if isSlice(typ) {
		s.dropAliases("") // which field they came from is not known
	}
}

// detach records that the memory that a field had is no longer the object's, as
// after "out := x.buf; x.buf = nil".
func (t *tracer) detach(s *state, field string) {
	s.facts[t.isDetached(field)] = true
	s.dropAliases(field)
}

func (s *state) dropAliases(field string) {
	s.drop(func(p *place, h holder) bool {
		switch p.value.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
			return false
		}
		return h.relation < self && (field == wholeObject || h.field == field)
	})
}

// comesFromCaller reports whether v is a parameter, or is reached through one.
func (t *tracer) comesFromCaller(v ssa.Value, depth int) bool {
	const maxDepth = 4
	v, _ = regrownFrom(unconverted(v))
	if phi, ok := v.(*ssa.Phi); ok {
		return depth < maxDepth && slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool { return t.comesFromCaller(edge, depth+1) })
	}
	name := t.name(v)
	if addr := loadedFrom(v); addr != nil && name == t.register(v) {
		name = t.cell(addr)
	}
	_, isParam := name.root().(*ssa.Parameter)
	return isParam && !name.dependsOn(t.origin.place) ||
		name.isVariable() && depth < maxDepth && slices.ContainsFunc(t.stores[name], func(store *ssa.Store) bool { return t.comesFromCaller(store.Val, depth+1) })
}
