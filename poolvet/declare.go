package poolvet

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// The roles that a user can declare a function to have.
const (
	roleGet   = "get"
	rolePut   = "put"
	roleAlias = "alias"
)

// readDeclarations finds the roles that comments and options give to the
// functions of this package. They reach other packages as summaries do.
func (c *checker) readDeclarations(opts *Options) error {
	for _, file := range c.pass.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				c.readDirectives(node.Doc, node.Name)
			case *ast.Field: // perhaps the method of an interface
				if len(node.Names) == 1 {
					c.readDirectives(node.Doc, node.Names[0])
				}
			}
		}
	}
	return errors.Join(c.readOption(roleGet, opts.Get), c.readOption(rolePut, opts.Put), c.readOption(roleAlias, opts.Alias))
}

func (c *checker) readDirectives(doc *ast.CommentGroup, name *ast.Ident) {
	fn, ok := c.pass.TypesInfo.Defs[name].(*types.Func)
	if doc == nil || !ok {
		return
	}
	for _, comment := range doc.List {
		words := append(strings.Fields(comment.Text), "")
		if role, ok := strings.CutPrefix(words[0], directivePrefix); ok && words[0] != ignoreDirective {
			if err := c.declareRole(fn, role, words[1]); err != nil {
				c.reportAt("directive", name.Pos(), "%s: %v", words[0], err)
			}
		}
	}
}

// readOption applies those of the names that are in this package.
func (c *checker) readOption(role string, names []string) error {
	for _, full := range names {
		name, param, _ := strings.Cut(full, ":")
		name, ok := strings.CutPrefix(name, c.pass.Pkg.Path()+".")
		if !ok || strings.Contains(name, "/") {
			continue
		}
		owner, member, isMethod := strings.Cut(name, ".")
		obj := c.pass.Pkg.Scope().Lookup(owner)
		fn, _ := obj.(*types.Func)
		if isMethod && obj != nil {
			fn = method(obj.Type(), member)
		}
		if fn == nil || fn.Pkg() != c.pass.Pkg {
			return fmt.Errorf("the %s function %s: package %s declares no %s", role, full, c.pass.Pkg.Path(), name)
		}
		if err := c.declareRole(fn.Origin(), role, param); err != nil {
			return fmt.Errorf("the %s function %s: %w", role, full, err)
		}
	}
	return nil
}

// declare gives fn a role toward the named parameter, or the usual one if that is "".
func (c *checker) declareRole(fn *types.Func, role, param string) error {
	sig := fn.Signature()
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		params = slices.Insert(params, 0, sig.Recv())
	}
	i := slices.IndexFunc(params, func(p *types.Var) bool { return p.Name() == param })
	if param == "" {
		// Put(b) puts its argument, and b.Release() its receiver.
		if i = min(0, len(params)-1); role == rolePut && sig.Recv() != nil && len(params) > 1 {
			i = 1
		}
	}
	switch {
	case role != roleGet && role != rolePut && role != roleAlias:
		return errors.New("there is no such directive: use get, put, alias or ignore")
	case role != rolePut && sig.Results().Len() == 0:
		return fmt.Errorf("%s returns nothing", fn.Name())
	case role != roleGet && i < 0:
		return fmt.Errorf("%s has no parameter %s", fn.Name(), param)
	}

	s := c.declared[fn]
	if s == nil {
		s = &summary{Effects: slices.Repeat([]effect{unknownEffect}, len(params))}
		c.declared[fn] = s
	}
	switch role {
	case roleGet:
		s.Get = &get{}
	case rolePut:
		s.Puts = append(s.Puts, put{Param: i})
	case roleAlias:
		s.Effects[i].Result = alias
	}
	return nil
}
