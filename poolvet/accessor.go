package poolvet

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
)

func isBytes(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && isBasic(slice.Elem(), types.Byte)
}

func takesBytes(sig *types.Signature) bool {
	for param := range sig.Params().Variables() {
		if isBytes(param.Type()) {
			return true
		}
	}
	return false
}

// exportAccessors publishes, for a package that touches no pool, the methods
// like "func (b *Buf) Bytes() []byte { return b.data[:b.n] }". Its types may
// be pooled elsewhere, and syntax is enough to find these.
func exportAccessors(pass *analysis.Pass) {
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Recv == nil || !decl.Name.IsExported() || decl.Body == nil || len(decl.Body.List) != 1 {
				continue
			}
			fn := pass.TypesInfo.Defs[decl.Name].(*types.Func)
			ret, ok := decl.Body.List[0].(*ast.ReturnStmt)
			if !ok || len(ret.Results) != 1 || !isBytes(fn.Signature().Results().At(0).Type()) {
				continue
			}
			if id := baseIdent(ret.Results[0]); id != nil && pass.TypesInfo.Uses[id] == fn.Signature().Recv() {
				pass.ExportObjectFact(fn, &summary{Effects: []effect{{Result: alias}}})
			}
		}
	}
}

// baseIdent returns the x of an expression such as x.a.b[:n], or nil.
func baseIdent(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return baseIdent(e.X)
	case *ast.SliceExpr:
		return baseIdent(e.X)
	case *ast.StarExpr:
		return baseIdent(e.X)
	}
	return nil
}
