package poolprof

import (
	"go/ast"
	"go/token"
	"go/types"
)

// An operation is a way in which a line of source allocates by itself. Where a
// line has several, the highest stands for it.
type operation int

const (
	opUnknown    operation = iota
	opInsert               // m[k] = v
	opAppend               // append(s, v)
	opConcat               // s += t
	opCopyString           // string(b)
	opMakeOther            // make of a channel, or of another package's type
	opMakeMap
	opMakeSlice
	opMakeBytes // make([]byte, n), []byte(s)
	opObject    // new(T), &T{}
)

// operation returns how a line allocates, if its source is here and shows that.
func (s *sources) operation(l Line) (op operation) {
	file := s.file(l)
	if file == nil {
		return opUnknown
	}
	ast.Inspect(file.syntax, func(n ast.Node) bool {
		if n == nil || s.line(n.Pos()) > l.Number || s.line(n.End()) < l.Number {
			return false
		}
		if s.line(n.Pos()) == l.Number {
			op = max(op, file.operationOf(n))
		}
		return true
	})
	return op
}

func (f *sourceFile) operationOf(n ast.Node) operation {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		if _, literal := n.X.(*ast.CompositeLit); literal && n.Op == token.AND {
			return opObject
		}
	case *ast.CompositeLit:
		if op := f.making(n); op == opMakeMap {
			return op
		}
	case *ast.IncDecStmt:
		return f.assigning(n.X)
	case *ast.AssignStmt:
		if op := f.assigning(n.Lhs[0]); op != opUnknown {
			return op
		}
		if n.Tok == token.ADD_ASSIGN {
			return opConcat
		}
	case *ast.CallExpr:
		return f.calling(n)
	}
	return opUnknown
}

// assigning takes an element of an unknown type for a map's, as assigning to a
// slice's allocates nothing.
func (f *sourceFile) assigning(target ast.Expr) operation {
	if index, ok := target.(*ast.IndexExpr); ok {
		if op := f.making(index.X); op == opMakeMap || op == opMakeOther {
			return opInsert
		}
	}
	return opUnknown
}

func (f *sourceFile) calling(call *ast.CallExpr) operation {
	if len(call.Args) == 0 {
		return opUnknown
	}
	if _, conversion := call.Fun.(*ast.ArrayType); conversion {
		return f.making(call.Fun)
	}
	name, _ := call.Fun.(*ast.Ident)
	switch name.String() {
	case "new":
		return opObject
	case "append":
		return opAppend
	case "string":
		return opCopyString
	case "make":
		return f.making(call.Args[0])
	}
	return opUnknown
}

// making returns the operation that makes a value of an expression's type.
func (f *sourceFile) making(e ast.Expr) operation {
	t := f.types.Types[e].Type
	if t == nil {
		return opMakeOther
	}
	switch t := t.Underlying().(type) {
	case *types.Map:
		return opMakeMap
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return opMakeBytes
		}
		return opMakeSlice
	case *types.Array:
		return opMakeSlice
	}
	return opMakeOther
}
