package poolprof

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"
)

// A gzip or zlib writer builds its compressor at the first Write or Close, and a
// reader builds tables as it reads. So the profile has the lines that use one,
// while the line to edit is the one that made it.

// constructorOf returns how the name of a compressor's constructor starts, as
// in "gzip.NewWriter", if below has a call of one of its methods.
func constructorOf(below stack) string {
	for _, l := range slices.Backward(below) {
		switch {
		case !l.within(compressors...):
		case !strings.Contains(l.Function, ".(*"):
			return ""
		case strings.Contains(l.Function, ".(*Writer)."):
			return path.Base(l.pkg()) + ".NewWriter"
		default:
			return path.Base(l.pkg()) + ".NewReader"
		}
	}
	return ""
}

// maker returns the user's line that made a compressor which the callers use.
// That is the nearest call of its constructor in their functions, or else the
// only one in one of their packages, or else the only one in the profile.
func (a *analysis) maker(constructor string, callers stack) (Line, bool) {
	callers = slices.DeleteFunc(slices.Clone(callers), func(l Line) bool { return !a.owns(l) })
	for _, caller := range callers {
		if number := a.sources.nearestCall(constructor, caller); number > 0 {
			return Line{caller.Function, caller.File, number}, true
		}
	}
	for _, caller := range callers {
		if lines := a.sources.callsInPackage(constructor, caller); len(lines) == 1 {
			return lines[0], true
		}
	}
	if lines := a.makers[constructor]; len(lines) == 1 {
		return lines[0], true
	}
	return Line{}, false
}

// noteMaker records the line, if it is the user's, at which calls construct a compressor.
func (a *analysis) noteMaker(calls stack) {
	at := slices.IndexFunc(calls, a.owns)
	if at < 1 || !calls[at-1].within(compressors...) {
		return
	}
	constructor := strings.TrimSuffix(path.Base(calls[at-1].Function), "Level")
	if !slices.Contains(a.makers[constructor], calls[at]) {
		a.makers[constructor] = append(a.makers[constructor], calls[at])
	}
}

// nearestCall returns the number of the last line up to l on which l's function
// calls the constructor, or else of the first after l, or else 0.
func (s *sources) nearestCall(constructor string, l Line) (number int64) {
	file := s.file(l)
	if file == nil {
		return 0
	}
	var body *ast.BlockStmt // of the innermost function around l
	ast.Inspect(file.syntax, func(n ast.Node) bool {
		if n == nil || s.line(n.Pos()) > l.Number || s.line(n.End()) < l.Number {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			if s.line(n.Pos()) < l.Number && l.Number < s.line(n.End()) { // its first and last lines are also the outer function's
				body = n.Body
			}
		}
		return true
	})
	for _, found := range s.calls(constructor, body) {
		if number == 0 || found <= l.Number {
			number = found
		}
	}
	return number
}

// callsInPackage returns the lines on which the functions of l's package call the constructor.
func (s *sources) callsInPackage(constructor string, l Line) (lines []Line) {
	file := s.file(l)
	if file == nil {
		return nil
	}
	for _, sibling := range file.siblings {
		name := path.Join(path.Dir(l.File), path.Base(strings.ReplaceAll(s.positions.File(sibling.syntax.FileStart).Name(), `\`, "/")))
		if strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(l.File, "_test.go") {
			continue
		}
		for _, declaration := range sibling.syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				for _, number := range s.calls(constructor, function.Body) {
					lines = append(lines, Line{l.pkg() + "." + functionName(function), name, number})
				}
			}
		}
	}
	return lines
}

// functionName returns a function's name within its package, as a profile has it.
func functionName(function *ast.FuncDecl) string {
	if function.Recv.NumFields() == 0 {
		return function.Name.Name
	}
	receiver := withoutTypeArguments(types.ExprString(function.Recv.List[0].Type))
	if strings.HasPrefix(receiver, "*") {
		receiver = "(" + receiver + ")"
	}
	return receiver + "." + function.Name.Name
}

// calls returns the numbers of the lines of body, which may be nil, that call the constructor.
func (s *sources) calls(constructor string, body *ast.BlockStmt) (numbers []int64) {
	if body == nil {
		return nil
	}
	for n := range ast.Preorder(body) {
		if call, ok := n.(*ast.CallExpr); ok && strings.HasPrefix(types.ExprString(call.Fun), constructor) {
			numbers = append(numbers, s.line(call.Lparen))
		}
	}
	return numbers
}
