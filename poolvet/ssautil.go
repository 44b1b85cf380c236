package poolvet

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// instructions yields the instructions of type T in fns.
func instructions[T ssa.Instruction](fns ...*ssa.Function) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, fn := range fns {
			for _, block := range fn.Blocks {
				for _, instr := range block.Instrs {
					if instr, ok := instr.(T); ok && !yield(instr) {
						return
					}
				}
			}
		}
	}
}

// postorder numbers the blocks of fn, by index, so that a block has a higher
// number than those after it, loops aside.
func postorder(fn *ssa.Function) []int {
	order, n := make([]int, len(fn.Blocks)), 0
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		order[block.Index] = -1
		for _, next := range slices.Backward(block.Succs) {
			if order[next.Index] == 0 {
				visit(next)
			}
		}
		n++
		order[block.Index] = n
	}
	visit(fn.Blocks[0])
	return order
}

// callee returns the declared function or interface method that call names,
// or nil.
func callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method.Origin()
	}
	fn := call.StaticCallee()
	if fn == nil {
		return nil
	}
	if obj, ok := fn.Object().(*types.Func); ok {
		if _, bound := call.Value.(*ssa.MakeClosure); !bound {
			return obj.Origin()
		}
	}
	return nil
}

// arguments returns the arguments of call, with the receiver first.
func arguments(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// paramType returns the type of parameter i, counting the receiver first.
func paramType(sig *types.Signature, i int) types.Type {
	if sig.Recv() != nil {
		if i == 0 {
			return sig.Recv().Type()
		}
		i--
	}
	return sig.Params().At(i).Type()
}

// methodName returns the name of the method that call calls, or "".
func methodName(call *ssa.CallCommon) string {
	if fn := callee(call); fn != nil && fn.Signature().Recv() != nil {
		return fn.Name()
	}
	return ""
}

// builtinName returns the name of the built-in function that call calls, or "".
func builtinName(call *ssa.CallCommon) string {
	if b, ok := call.Value.(*ssa.Builtin); ok {
		return b.Name()
	}
	return ""
}

// loadedFrom returns the address that v is loaded from, or nil.
func loadedFrom(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// converted returns the operand of v if v changes only its static type, or nil.
func converted(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.ChangeInterface:
		return v.X
	case *ssa.ChangeType:
		return v.X
	}
	return nil
}

// unconverted returns v without its changes of static type.
func unconverted(v ssa.Value) ssa.Value {
	for converted(v) != nil {
		v = converted(v)
	}
	return v
}

// computedFrom reports whether match accepts v or one of the nearest values
// that v is computed from by arithmetic and calls.
func computedFrom(v ssa.Value, match func(ssa.Value) bool) bool {
	const maxValues = 24
	queue := []ssa.Value{v}
	for i := 0; i < len(queue) && i < maxValues; i++ {
		if match(queue[i]) {
			return true
		}
		switch v := queue[i].(type) {
		case *ssa.BinOp, *ssa.UnOp, *ssa.Convert, *ssa.Call, *ssa.Extract:
			for _, operand := range v.(ssa.Instruction).Operands(nil) {
				queue = append(queue, *operand)
			}
		}
	}
	return false
}

func fieldOf(addr *ssa.FieldAddr) *types.Var {
	if s, ok := pointee(addr.X.Type()).Underlying().(*types.Struct); ok {
		return s.Field(addr.Field).Origin()
	}
	return types.NewField(token.NoPos, nil, "_", pointee(addr.Type()), false) // a field of a type parameter
}

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

func underlyingIs[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func isSlice(t types.Type) bool { return underlyingIs[*types.Slice](t) }

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

func returnsSlice(sig *types.Signature) bool {
	return sig.Results().Len() > 0 && isSlice(sig.Results().At(0).Type())
}

func returnsString(sig *types.Signature) bool {
	return sig.Results().Len() > 0 && isBasic(sig.Results().At(0).Type(), types.String)
}

func method(t types.Type, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	fn, _ := obj.(*types.Func)
	return fn
}

func hasMethod(t types.Type, name string) bool { return method(t, name) != nil }

func isBasic(t types.Type, kind types.BasicKind) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() == kind
}
