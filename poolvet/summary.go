package poolvet

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A summary says what a function does with pooled objects. Parameters are
// numbered from zero, with the receiver first. Fields are exported because
// facts are encoded with gob.
type summary struct {
	Get     *get
	Puts    []put
	Effects []effect // by parameter; empty if unknown
}

func (*summary) AFact() {}

// A get says that a function returns an object from a pool.
type get struct {
	Result  int
	Pool    string   // identifies the sync.Pool, if the object may still hold old contents
	Counted bool     // the caller must release it
	Lent    []string // its fields that have been given the caller's memory
}

// A put says that a function gives an object back to its pool.
type put struct {
	Param    int
	Path     []string // the steps from the parameter to the object, if it is in a field
	Pool     string   // identifies the sync.Pool, if the object goes back without a reset
	Kind     putKind
	Guards   []guard  // what tells whether it puts, if it does not always
	Detaches []string // the fields whose memory it takes out of the object first
}

type putKind uint8

const (
	kindPut     putKind = iota
	kindRelease         // gives up one counted reference
	kindClose           // may be repeated
	kindMaybe           // puts on some paths, and the caller cannot tell which
	kindEmpty           // gives back the object's memory; the object stays usable
)

// An effect is what a function does with an object that it is passed.
type effect struct {
	Result       relation // how the first result relates to the object
	Field        string   // the object's field that the result comes from, if that is known
	LaterAliases []int    // the other results that point into the object
	Detaches     []string // the fields whose memory it takes out of the object
	Stores       *storage // where it may leave the object, or nil
	Keeps        bool     // it may store or release the object
	Shares       bool     // it gives the object to a goroutine or channel and does not wait
	Appends      bool     // it adds to the contents without resetting them first
	Leaves       contents // what the object holds afterwards
}

// A result is what is known so far about a function of this package.
type result struct {
	summary
	callsPool bool
	places    *places
	effects   map[int]effect
}

// check traces each object that fn takes from a pool or puts back, once, and
// returns what it learnt. A recursive call sees an incomplete result.
func (c *checker) check(fn *ssa.Function) *result {
	if r := c.results[fn]; r != nil {
		return r
	}
	r := &result{effects: map[int]effect{}}
	c.results[fn] = r
	if r.callsPool = c.callsPool(fn); !r.callsPool {
		return r
	}
	r.places = newPlaces(fn)
	for _, o := range c.origins(fn, r.places) {
		if i := slices.Index(fn.Params, o.param()); i >= 0 {
			c.paramEffect(fn, i)
		} else {
			c.trace(fn, r, o)
		}
	}
	c.summarizeFree(fn, &r.summary)
	return r
}

// callsPool reports whether fn or a literal in it gets or puts an object.
func (c *checker) callsPool(fn *ssa.Function) bool {
	for call := range instructions[ssa.CallInstruction](family(fn)...) {
		if s := c.summaryOf(call.Common()); s.Get != nil || len(s.Puts) > 0 {
			return true
		}
	}
	return false
}

// paramEffect traces parameter i of fn, once.
func (c *checker) paramEffect(fn *ssa.Function, i int) effect {
	r := c.check(fn)
	if e, ok := r.effects[i]; ok {
		return e
	}
	r.effects[i] = unknownEffect
	if r.places == nil {
		r.places = newPlaces(fn)
	}
	r.effects[i] = c.trace(fn, r, origin{place: r.places.register(fn.Params[i])})
	return r.effects[i]
}

// unknownEffect is what a function is assumed to do when nothing is known of
// it: whatever leads to no finding.
var unknownEffect = effect{Keeps: true, Leaves: clean}

// local returns the declared function of this package that call calls, if any.
func (c *checker) local(call *ssa.CallCommon) *ssa.Function {
	obj := callee(call)
	if obj == nil || obj.Pkg() != c.pass.Pkg {
		return nil
	}
	if fn := c.pkg.Prog.FuncValue(obj); fn != nil && fn.Blocks != nil {
		return fn
	}
	return nil
}

// summaryOf returns what call gets and puts. It is never nil.
func (c *checker) summaryOf(call *ssa.CallCommon) *summary {
	obj := callee(call)
	if obj == nil {
		return &summary{}
	}
	if s := syncPoolSummary(obj, call); s != nil {
		return s
	}
	if s := c.declaredSummary(obj); s != nil {
		return s
	}
	if fn := c.local(call); fn != nil {
		return &c.check(fn).summary
	}
	return &summary{}
}

// declaredSummary returns the summary of a pool's own function, of one that the
// user has declared, or of one of another package. It returns nil for any other.
func (c *checker) declaredSummary(fn *types.Func) *summary {
	fn = fn.Origin()
	if s := cmp.Or(c.declared[fn], knownSummary(fn)); s != nil {
		return s
	}
	if s := new(summary); fn.Pkg() != c.pass.Pkg && c.pass.ImportObjectFact(fn, s) {
		return s
	}
	return nil
}

// effectOf returns what call does with its argument i.
func (c *checker) effectOf(call *ssa.CallCommon, i int) effect {
	obj := callee(call)
	if obj == nil {
		return unknownEffect
	}
	if e, ok := knownEffect(obj, i); ok {
		return e
	}
	if fn := c.local(call); fn != nil && c.declared[obj] == nil {
		return c.paramEffect(fn, i)
	}
	if s := c.declaredSummary(obj); s != nil && i < len(s.Effects) {
		return s.Effects[i]
	}
	return unknownEffect
}

// exportSummaries publishes the summaries that other packages can use.
func (c *checker) exportSummaries() {
	for _, fn := range c.funcs {
		obj, ok := fn.Object().(*types.Func)
		if !ok || !obj.Exported() {
			continue
		}
		r := c.check(fn)
		takesCounted := slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return isCounted(p.Type()) })
		if r.Get == nil && len(r.Puts) == 0 && !takesCounted && !returnsSlice(fn.Signature) && !takesBytes(fn.Signature) && !returnsString(fn.Signature) {
			continue
		}
		for i, param := range fn.Params {
			e := unknownEffect
			if _, basic := param.Type().Underlying().(*types.Basic); !basic {
				e = c.paramEffect(fn, i)
			}
			r.Effects = append(r.Effects, e)
		}
		c.pass.ExportObjectFact(obj, &r.summary)
	}
}
