package poolvet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/ssa"
)

// suggest adds a fix, which may be nil, to a finding that has none.
func (c *checker) suggest(category string, at ssa.Instruction, fix *analysis.SuggestedFix) {
	key := findingKey{position(at), category}
	if d, ok := c.findings[key]; ok && fix != nil && d.SuggestedFixes == nil {
		d.SuggestedFixes = []analysis.SuggestedFix{*fix}
		c.findings[key] = d
	}
}

// syntaxAt returns the nodes around pos, innermost first.
func (c *checker) syntaxAt(pos token.Pos) []ast.Node {
	for _, file := range c.pass.Files {
		if file.FileStart <= pos && pos < file.FileEnd {
			path, _ := astutil.PathEnclosingInterval(file, pos, pos)
			return path
		}
	}
	return nil
}

// statementAt returns the innermost statement around pos if it stands by itself
// in a block, or else nil.
func (c *checker) statementAt(pos token.Pos) ast.Stmt {
	path := c.syntaxAt(pos)
	for i, node := range path {
		if stmt, ok := node.(ast.Stmt); ok {
			switch path[i+1].(type) {
			case *ast.BlockStmt, *ast.CaseClause:
				return stmt
			}
			break
		}
	}
	return nil
}

func insertion(pos token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: pos, End: pos, NewText: []byte(text)}
}

// copyResult copies the slices that a return gives of the object. That mends it
// only if the Put is deferred, and so comes after the copy.
func (t *tracer) copyResult(e exit) *analysis.SuggestedFix {
	ret, ok := t.statementAt(e.ret.Pos()).(*ast.ReturnStmt)
	if _, deferred := e.put.(*ssa.Defer); !ok || !deferred || len(ret.Results) != len(e.ret.Results) {
		return nil
	}
	var exprs []ast.Expr
	for i, v := range e.ret.Results {
		if t.relation(e.state, v) != unrelated {
			exprs = append(exprs, ret.Results[i])
		}
	}
	return t.copyOf(exprs...)
}

// copyStored copies the slice in "x.field = slice".
func (c *checker) copyStored(store ssa.Instruction) *analysis.SuggestedFix {
	assign, ok := c.statementAt(store.Pos()).(*ast.AssignStmt)
	if _, isCall := store.(ssa.CallInstruction); !ok || isCall || len(assign.Lhs) != 1 {
		return nil
	}
	return c.copyOf(assign.Rhs[0])
}

// copyOf returns nil unless each expression is a []byte. It adds no import.
func (c *checker) copyOf(exprs ...ast.Expr) *analysis.SuggestedFix {
	fix := &analysis.SuggestedFix{Message: "Copy the bytes"}
	for _, e := range exprs {
		if !types.Identical(c.pass.TypesInfo.TypeOf(e), types.NewSlice(types.Typ[types.Byte])) {
			return nil
		}
		before, after := "append([]byte(nil), ", "...)"
		_, obj := c.pass.Pkg.Scope().Innermost(e.Pos()).LookupParent("bytes", e.Pos())
		if name, ok := obj.(*types.PkgName); ok && name.Imported().Path() == "bytes" {
			before, after = "bytes.Clone(", ")"
		}
		fix.TextEdits = append(fix.TextEdits, insertion(e.Pos(), before), insertion(e.End(), after))
	}
	return fix
}

// resetAfter resets the variable of "x := pool.Get().(*T)" on the next line.
func (c *checker) resetAfter(get ssa.Instruction) *analysis.SuggestedFix {
	assign, ok := c.statementAt(get.Pos()).(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 {
		return nil
	}
	name, ok := assign.Lhs[0].(*ast.Ident)
	if !ok {
		return nil
	}
	var reset string
	typ := c.pass.TypesInfo.TypeOf(name)
	switch named, _ := types.Unalias(pointee(typ)).(*types.Named); {
	case isBuffer(typ):
		reset = name.Name + ".Reset()"
	case named != nil && named != typ && named.Obj().Pkg() == c.pass.Pkg && named.TypeArgs().Len() == 0 && isAllExported(named):
		reset = "*" + name.Name + " = " + named.Obj().Name() + "{}"
	default:
		return nil
	}
	file := c.pass.Fset.File(assign.End())
	next := file.Line(assign.End()) + 1
	if block := c.syntaxAt(assign.Pos()); next > file.LineCount() || sharesLine(file, block, assign) {
		return nil
	}
	return &analysis.SuggestedFix{Message: "Reset it after Get", TextEdits: []analysis.TextEdit{insertion(file.LineStart(next), reset+"\n")}}
}

// sharesLine reports whether a block around stmt ends on stmt's last line.
func sharesLine(file *token.File, path []ast.Node, stmt ast.Stmt) bool {
	return slices.ContainsFunc(path, func(node ast.Node) bool {
		block, ok := node.(*ast.BlockStmt)
		return ok && file.Line(block.End()) == file.Line(stmt.End())
	})
}

// isAllExported reports a struct that is all data, so that zeroing it loses
// nothing that its pool's New set up.
func isAllExported(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	return ok && !slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return !f.Exported() })
}

// removeCall removes a Put that is followed, on every path, by a deferred one.
func (c *checker) removeCall(first, second ssa.CallInstruction) *analysis.SuggestedFix {
	stmt, ok := c.statementAt(first.Pos()).(*ast.ExprStmt)
	_, deferred := second.(*ssa.Defer)
	if !ok || !deferred || first.Parent() != second.Parent() || !second.Block().Dominates(first.Block()) ||
		second.Pos() > first.Pos() || c.callText(first) != c.callText(second) {
		return nil
	}
	return &analysis.SuggestedFix{Message: "Leave it to the deferred call", TextEdits: []analysis.TextEdit{{Pos: stmt.Pos(), End: stmt.End()}}}
}
