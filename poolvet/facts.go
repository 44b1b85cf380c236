package poolvet

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A condition is x == y or x < y. A constant that is compared for equality is y.
type condition struct {
	op   token.Token
	x, y *place
}

// facts holds the conditions that are known to be true or false on a path.
type facts map[condition]bool

// lookup returns the value of c, if it is known.
func (f facts) lookup(c condition) (value, known bool) {
	if value, known = f[c]; known || c.op != token.EQL || !c.y.isConstant() {
		return value, known
	}
	if c.x.isConstant() {
		return c.x == c.y, true
	}
	for other, holds := range f {
		if holds && other.op == token.EQL && other.x == c.x && other.y.isConstant() {
			return false, true // x is some other constant
		}
	}
	return false, false
}

func (f facts) forget(match func(*place) bool) {
	maps.DeleteFunc(f, func(c condition, _ bool) bool { return match(c.x) || match(c.y) })
}

// intersect keeps the facts that other shares, and reports whether any went.
func (f facts) intersect(other facts) bool {
	before := len(f)
	maps.DeleteFunc(f, func(c condition, value bool) bool {
		v, known := other.lookup(c)
		return !known || v != value
	})
	return len(f) < before
}

// equals returns the condition that p is the constant with the given text.
func (ps *places) equals(p *place, text string) condition {
	return condition{token.EQL, p, ps.literal(text)}
}

// condition returns the condition that the boolean v tests, and the value that
// the condition has when v is true.
func (ps *places) condition(v ssa.Value) (condition, bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.NOT {
			c, value := ps.condition(v.X)
			return c, !value
		}
	case *ssa.BinOp:
		x, y := ps.name(v.X), ps.name(v.Y)
		switch v.Op {
		case token.EQL, token.NEQ:
			if x.isConstant() {
				x, y = y, x
			}
			return condition{token.EQL, x, y}, v.Op == token.EQL
		case token.LSS, token.GEQ:
			return condition{token.LSS, x, y}, v.Op == token.LSS
		case token.GTR, token.LEQ:
			return condition{token.LSS, y, x}, v.Op == token.GTR
		}
	}
	return ps.equals(ps.name(v), "true"), true
}

// carried returns the facts that hold of dst once v is assigned to it.
func (ps *places) carried(f facts, dst *place, v ssa.Value) facts {
	if c, whenTrue := ps.condition(v); isBasic(v.Type(), types.Bool) || isBasic(v.Type(), types.UntypedBool) {
		if value, known := f.lookup(c); known {
			return facts{ps.equals(dst, "true"): value == whenTrue}
		}
		return nil
	}
	if neverNil(v) || ps.wrapsError(f, v) {
		return facts{ps.equals(dst, "nil"): false}
	}
	return f.renamed(ps.name(v), dst)
}

// wrapsError reports whether v is an error made from one that is not nil.
func (ps *places) wrapsError(f facts, v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && isError(v.Type()) && slices.ContainsFunc(call.Call.Args, func(arg ssa.Value) bool {
		isNil, known := f.lookup(ps.equals(ps.name(arg), "nil"))
		return isError(arg.Type()) && (known && !isNil || neverNil(arg))
	})
}

// renamed returns how src compares with constants, as facts about dst.
func (f facts) renamed(src, dst *place) facts {
	if src.isConstant() {
		return facts{{token.EQL, dst, src}: true}
	}
	out := facts{}
	for c, value := range f {
		if c.op == token.EQL && c.x == src && c.y.isConstant() {
			out[condition{token.EQL, dst, c.y}] = value
		}
	}
	return out
}

// neverNil reports whether v is plainly not nil: a new value or a named error.
func neverNil(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Alloc, *ssa.MakeInterface, *ssa.MakeClosure, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return true
	case *ssa.Call:
		fn := callee(v.Common())
		return fn != nil && isError(v.Type()) && errorMakers.MatchString(qualifiedName(fn))
	}
	_, global := loadedFrom(v).(*ssa.Global)
	return global && isError(v.Type())
}
