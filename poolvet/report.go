package poolvet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

const (
	directivePrefix = "//poolvet:"
	ignoreDirective = directivePrefix + "ignore"
)

// subject names, in a finding, a value with the relation r.
func (r relation) subject() string {
	switch r {
	case container:
		return "a value that refers to a pooled object"
	case wrapper:
		return "a reader or writer on a pooled object"
	case alias:
		return "an alias of pooled memory"
	default:
		return "a pooled object"
	}
}

// firstFinding reports whether the path s has had no finding yet. Later ones
// would only repeat it.
func (s *state) firstFinding() bool {
	first := !s.reported
	s.reported = true
	return first
}

func (t *tracer) reportUse(instr ssa.Instruction, s *state, r relation) {
	switch {
	case !s.firstFinding():
	case t.deferred != nil:
		t.report("use-after-put", instr,
			"a deferred call uses %s after %s: deferred calls run last first, so give the object back in a defer that comes before this one",
			r.subject(), t.describe(s.put))
	case r == alias:
		t.report("use-after-put", instr, "%s is used after %s: copy it first, or give the object back after the last use",
			r.subject(), t.describe(s.put))
	default:
		t.report("use-after-put", instr, "%s is used after %s: give the object back after the last use",
			r.subject(), t.describe(s.put))
	}
}

func (t *tracer) reportDoublePut(instr ssa.CallInstruction, s *state) {
	switch {
	case !s.firstFinding():
	case instr == s.put:
		t.report("double-put", instr, "%s gives the same object back each time it runs: get one for each turn, or move it out of the loop",
			t.describe(instr))
	default:
		t.report("double-put", instr, "%s gives the object back a second time, after %s: keep only one of them on each path",
			t.callText(instr), t.describe(s.put))
		t.suggest("double-put", instr, t.removeCall(s.put, instr))
	}
}

func (t *tracer) reportHandoff(instr ssa.CallInstruction, s *state) {
	if !s.firstFinding() {
		return
	}
	category, fix := "handoff", "wait for it, or let the receiver give the object back"
	if t.source.Counted || slices.ContainsFunc(arguments(instr.Common()), func(v ssa.Value) bool { return isCounted(v.Type()) }) {
		fix = "wait for it, or give it a reference of its own with Retain"
	} else if s.handed == alias {
		category, fix = "alias", "wait for it, or give it a copy"
	}
	t.report(category, s.handoff, "%s goes to another goroutine, which may still use it after %s: %s",
		s.handed.subject(), t.describe(instr), fix)
}

func (t *tracer) reportReturn(e exit, r relation) {
	if e.firstFinding() {
		t.report("alias", e.ret, "%s is returned, and outlives %s: return a copy, or let the caller give the object back",
			r.subject(), t.describe(e.put))
		if r == alias {
			t.suggest("alias", e.ret, t.copyResult(e))
		}
	}
}

func (t *tracer) reportStore(store ssa.Instruction, s *state, r relation) {
	if s.firstFinding() {
		t.report("alias", store, "%s is stored, and outlives %s: store a copy, or clear it before the object goes back",
			r.subject(), t.describe(s.put))
		if r == alias {
			t.suggest("alias", store, t.copyStored(store))
		}
	}
}

// A findingKey makes one finding of the same mistake on many paths.
type findingKey struct {
	pos      token.Pos
	category string
}

// report records a finding at an instruction.
func (c *checker) report(category string, at ssa.Instruction, format string, args ...any) {
	c.reportAt(category, position(at), format, args...)
}

func (c *checker) reportAt(category string, pos token.Pos, format string, args ...any) {
	key := findingKey{pos, category}
	if _, seen := c.findings[key]; !seen {
		c.findings[key] = analysis.Diagnostic{Pos: pos, Category: category, Message: fmt.Sprintf(format, args...)}
	}
}

// flush reports, in source order, the findings that no comment silences.
func (c *checker) flush() {
	silenced := c.silencedLines()
	for _, d := range slices.SortedFunc(maps.Values(c.findings), func(a, b analysis.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Category, b.Category))
	}) {
		if p := c.pass.Fset.Position(d.Pos); !silenced[sourceLine{p.Filename, p.Line}] {
			c.pass.Report(d)
		}
	}
}

type sourceLine struct {
	file string
	line int
}

// silencedLines returns the lines that have a directive on or above them. It
// reports a directive that gives no reason.
func (c *checker) silencedLines() map[sourceLine]bool {
	lines := map[sourceLine]bool{}
	for _, file := range c.pass.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				switch words := strings.Fields(comment.Text); {
				case words[0] != ignoreDirective:
				case len(words) == 1:
					c.reportAt("directive", comment.Pos(), "%s silences nothing without a reason: say after it why the code is right", ignoreDirective)
				default:
					p := c.pass.Fset.Position(comment.Pos())
					if !c.followsCode(file, comment) {
						p.Line++
					}
					lines[sourceLine{p.Filename, p.Line}] = true
				}
			}
		}
	}
	return lines
}

// followsCode reports whether comment has code before it on its line.
func (c *checker) followsCode(file *ast.File, comment *ast.Comment) bool {
	lines := c.pass.Fset.File(comment.Pos())
	line := lines.Line(comment.Pos())
	for node := range ast.Preorder(file) {
		if node.Pos() < comment.Pos() && (lines.Line(node.Pos()) == line || lines.Line(node.End()) == line) {
			if _, ok := node.(*ast.CommentGroup); !ok {
				return true
			}
		}
	}
	return false
}

// describe returns a call and its place, such as "pool.Put(buf) at x.go:12".
func (c *checker) describe(call ssa.CallInstruction) string {
	text := c.callText(call)
	if _, ok := call.(*ssa.Defer); ok {
		text = "the deferred " + text
	}
	return text + " at " + c.line(call)
}

// callText returns the source text of call.
func (c *checker) callText(call ssa.CallInstruction) string {
	paren := call.Common().Pos()
	for _, node := range c.syntaxAt(paren) {
		if expr, ok := node.(*ast.CallExpr); ok && expr.Lparen == paren {
			return types.ExprString(expr)
		}
	}
	return "the call"
}

func (c *checker) line(instr ssa.Instruction) string { return c.lineAt(position(instr)) }

func (c *checker) lineAt(pos token.Pos) string {
	p := c.pass.Fset.Position(pos)
	return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line)
}
