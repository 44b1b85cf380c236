package poolvet

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/ssa"
)

// Analyzer reports misuse of pooled objects. See the package comment for the
// kinds of finding. Its flags -get, -put and -alias are the fields of [Options].
var Analyzer = New(nil)

// Options declare the functions that the analysis cannot see into, such as those
// of an interface or of an allocator written in C.
//
// Each is named as "import/path.Func" or "import/path.Type.Method". To choose a
// parameter other than the usual one, add its name: "import/path.Func:buf".
type Options struct {
	// Get has functions whose first result comes from a pool.
	Get []string
	// Put has functions that give their first argument back to a pool, or their
	// receiver if they have no argument.
	Put []string
	// Alias has functions whose first result points into their receiver, or into
	// their first argument if they have no receiver.
	Alias []string
}

// New returns an analyzer like [Analyzer]. The options may be nil.
func New(opts *Options) *analysis.Analyzer {
	own := *cmp.Or(opts, &Options{})
	a := &analysis.Analyzer{
		Name: "poolvet",
		Doc: `report misuse of sync.Pool and of decant's pools

poolvet reports use after Put or Release, a second Put, a field that is put
back and left set, an alias that outlives the Put, an object put back while a
goroutine may hold it, a buffer or a decoded struct that nobody resets, and a
counted reference that is not released.

A comment "//poolvet:ignore REASON" on a finding's line, or on the line above,
silences it. "//poolvet:get", "//poolvet:put" and "//poolvet:alias" above a
function say what it does, as the flags do for other people's functions.`,
		Requires:  []*analysis.Analyzer{ctrlflow.Analyzer},
		FactTypes: []analysis.Fact{new(summary)},
		Run:       func(pass *analysis.Pass) (any, error) { return nil, run(pass, &own) },
	}
	listFlag := func(list *[]string, name, usage string) {
		a.Flags.Func(name, usage+", as import/path.Func or import/path.Type.Method, with commas between", func(names string) error {
			*list = slices.Concat(*list, strings.Split(names, ","))
			return nil
		})
	}
	listFlag(&own.Get, roleGet, "`functions` that return an object from a pool")
	listFlag(&own.Put, rolePut, "`functions` that give an object back to a pool")
	listFlag(&own.Alias, roleAlias, "`functions` whose result points into their receiver or first argument")
	return a
}

// A checker is the analysis of one package.
type checker struct {
	pass     *analysis.Pass
	pkg      *ssa.Package
	funcs    []*ssa.Function // declared functions and their literals, in source order
	results  map[*ssa.Function]*result
	declared map[*types.Func]*summary // by the user
	fields   map[*types.Var]fieldUse
	resets   resetLedger
	findings map[findingKey]analysis.Diagnostic
}

func run(pass *analysis.Pass, opts *Options) error {
	c := &checker{
		pass:     pass,
		results:  map[*ssa.Function]*result{},
		declared: map[*types.Func]*summary{},
		findings: map[findingKey]analysis.Diagnostic{},
	}
	if err := c.readDeclarations(opts); err != nil {
		return err
	}
	// The pass runs on every dependency, and few of them matter to a pool. That
	// is why it builds SSA itself instead of requiring buildssa.
	touchesPool := c.touchesPool()
	if touchesPool || c.mayBeGivenPooledBytes() {
		c.build()
		c.fields = c.findFieldUses()
		for _, fn := range c.funcs {
			c.check(fn)
		}
		c.exportSummaries()
		c.reportMissingResets()
		c.reportStaleDecodings()
	}
	if !touchesPool {
		exportAccessors(pass)
	}
	for fn, s := range c.declared {
		pass.ExportObjectFact(fn, s)
	}
	c.flush()
	return nil
}

// mayBeGivenPooledBytes reports whether the package exports a function that takes
// a []byte. What the standard library does with one is known without looking.
func (c *checker) mayBeGivenPooledBytes() bool {
	if first, _, _ := strings.Cut(c.pass.Pkg.Path(), "/"); !strings.Contains(first, ".") && (c.pass.Module == nil || c.pass.Module.Path == "" || c.pass.Module.Path == "std") {
		return false
	}
	for _, obj := range c.pass.TypesInfo.Defs {
		if fn, ok := obj.(*types.Func); ok && fn.Exported() && takesBytes(fn.Signature()) {
			return true
		}
	}
	return false
}

// touchesPool reports whether the package mentions a function that takes an
// object from a pool or puts one back, or a counted reference.
func (c *checker) touchesPool() bool {
	for _, obj := range c.pass.TypesInfo.Uses {
		switch obj := obj.(type) {
		case *types.Func:
			if s := c.declaredSummary(obj); s != nil && (s.Get != nil || len(s.Puts) > 0) {
				return true
			}
		case *types.TypeName:
			if isCounted(obj.Type()) {
				return true
			}
		}
	}
	return false
}

// build makes the package's SSA form and lists its functions.
func (c *checker) build() {
	prog := ssa.NewProgram(c.pass.Fset, 0)
	prog.SetNoReturn(c.pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs).NoReturn)
	for _, imported := range c.pass.Pkg.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	c.pkg = prog.CreatePackage(c.pass.Pkg, c.pass.Files, c.pass.TypesInfo, false)
	c.pkg.Build()

	for _, file := range c.pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				obj := c.pass.TypesInfo.Defs[decl.Name].(*types.Func)
				c.funcs = append(c.funcs, family(prog.FuncValue(obj))...)
			}
		}
	}
	c.funcs = append(c.funcs, family(c.pkg.Func("init"))...)
}

// family returns fn and every function literal inside it.
func family(fn *ssa.Function) []*ssa.Function {
	all := []*ssa.Function{fn}
	for _, literal := range fn.AnonFuncs {
		all = append(all, family(literal)...)
	}
	return all
}
