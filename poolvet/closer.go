package poolvet

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// This file finds the code that puts an object back each time that it is run,
// where anybody can run it twice.

// checkFieldLeftSet reports a method that puts back the field at cell, if
// anybody can call it again and nothing makes it skip the Put then. An
// unexported method is judged where it is called.
func (t *tracer) checkFieldLeftSet(s *state, cell *place) {
	obj := t.fn.Object()
	if t.fn.Signature.Recv() == nil || cell.root() != t.fn.Params[0] || s.putKind == kindMaybe ||
		!obj.Exported() && !strings.EqualFold(obj.Name(), "close") || t.runsOnce(t.fn) {
		return
	}
	if methodName(s.put.Common()) == obj.Name() && len(arguments(s.put.Common())) == 1 {
		return // it passes the call on, and with it the field's own rule about a second one
	}
	t.report("field-left-set", s.put,
		"%s leaves the field set, so a second call of %s (%s) gives the object back again: clear the field, and skip this when it is clear",
		t.callText(s.put), obj.Name(), t.lineAt(t.fn.Pos()))
}

// checkCloserLiteral reports a function literal that puts back the variable at
// cell, if it is what a Close method runs and neither of them skips a second call.
func (t *tracer) checkCloserLiteral(s *state, cell *place) {
	if t.fn.Parent() == nil || s.putKind == kindMaybe {
		return
	}
	for _, free := range t.fn.FreeVars {
		if t.testsState(t.register(free), anyStore) {
			return
		}
	}
	for closure := range instructions[*ssa.MakeClosure](t.fn.Parent()) {
		if closure.Fn != t.fn || !cell.isVariable() {
			continue
		}
		if closer := t.closerOf(closure); closer != nil && !t.runsOnce(closer) {
			t.report("double-put", s.put, "%s runs at every call of Close (%s), so a second one gives the object back again: wrap the function in sync.OnceFunc",
				t.callText(s.put), t.lineAt(closer.Pos()))
		}
	}
}

// closerOf returns the Close method that calls a function value, because that is
// converted to the method's type or stored in a field of it. It may return nil.
func (c *checker) closerOf(v ssa.Value) *ssa.Function {
	for _, use := range *v.Referrers() {
		switch use := use.(type) {
		case *ssa.ChangeType:
			if closer := c.closeMethod(use.Type()); closer != nil && calls(closer, func(f ssa.Value) bool { return f == closer.Params[0] }) {
				return closer
			}
			if closer := c.closerOf(use); closer != nil {
				return closer
			}
		case *ssa.Store:
			if addr, ok := use.Addr.(*ssa.FieldAddr); ok {
				if closer := c.closeMethod(addr.X.Type()); closer != nil && calls(closer, func(f ssa.Value) bool { return loadedField(f) == fieldOf(addr) }) {
					return closer
				}
			}
		}
	}
	return nil
}

// closeMethod returns a type's Close if this package declares it, or else nil.
func (c *checker) closeMethod(t types.Type) *ssa.Function {
	if obj := method(t, "Close"); obj != nil && obj.Pkg() == c.pass.Pkg {
		if fn := c.pkg.Prog.FuncValue(obj.Origin()); fn != nil && fn.Blocks != nil {
			return fn
		}
	}
	return nil
}

// calls reports whether fn itself calls a function value that matches.
func calls(fn *ssa.Function, match func(ssa.Value) bool) bool {
	for call := range instructions[ssa.CallInstruction](fn) {
		if !call.Common().IsInvoke() && match(call.Common().Value) {
			return true
		}
	}
	return false
}

// runsOnce reports whether a method tests some state of its receiver that it
// may also change, such as a closed flag or a count.
func (t *tracer) runsOnce(fn *ssa.Function) bool {
	in := &tracer{checker: t.checker, places: newPlaces(fn), fn: fn}
	return in.testsState(in.register(fn.Params[0]), anyStore)
}

func anyStore(*ssa.Store) bool { return true }

// testsState reports whether the function branches on a cell below root that it
// changes by a store that matches, or on what a call with such a cell returns.
func (t *tracer) testsState(root *place, match func(*ssa.Store) bool) bool {
	changes := func(v ssa.Value) bool {
		if addr := loadedFrom(v); addr != nil {
			return t.cell(addr).below(root) && slices.ContainsFunc(t.stores[t.cell(addr)], func(store *ssa.Store) bool {
				return encloses(t.fn, store.Parent()) && match(store)
			})
		}
		call, ok := v.(*ssa.Call)
		return ok && !isSize(call) && !isError(call.Type()) && call.Call.Signature().Results().Len() == 1 &&
			slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool { return t.name(arg).dependsOn(root) })
	}
	for test := range instructions[*ssa.If](t.fn) {
		if computedFrom(test.Cond, changes) {
			return true
		}
	}
	return false
}
