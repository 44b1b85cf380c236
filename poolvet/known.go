package poolvet

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// This file holds what the pass is told, as opposed to what it works out: the
// pools' own functions, and conventions of the standard library.

const module = "github.com/decant-db/decant/"

// qualifiedName returns "path.Func" or "path.Type.Method", with this module's
// path left off.
func qualifiedName(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		return typeName(recv.Type()) + "." + fn.Name()
	}
	return objectName(fn)
}

// typeName is like qualifiedName for a named type or a pointer to one.
func typeName(t types.Type) string {
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		return objectName(named.Obj())
	}
	return ""
}

func objectName(obj types.Object) string {
	if obj.Pkg() == nil {
		return obj.Name()
	}
	return strings.TrimPrefix(obj.Pkg().Path(), module) + "." + obj.Name()
}

// isCounted reports whether t is a reference that its owner must release.
func isCounted(t types.Type) bool {
	name := typeName(t)
	return name == "pool/objpool.Ref" || name == "table.Table"
}

// isRetain reports whether fn makes another owner of a counted reference.
func isRetain(fn *types.Func) bool {
	return fn != nil && fn.Name() == "Retain" && fn.Signature().Recv() != nil && isCounted(fn.Signature().Recv().Type())
}

// knownSummary returns the summary of a pool's own function, or nil.
func knownSummary(fn *types.Func) *summary {
	switch qualifiedName(fn) {
	case "sync.Pool.Get", "pool/objpool.Pool.Get", "pool/objpool.Bounded.Get",
		"pool/bytepool.Get", "pool/bytepool.GetZeroed":
		return &summary{Get: &get{}}
	case "pool/objpool.Shared.Get", "pool/objpool.Ref.Retain", "table.Load", "table.LoadWith", "table.Table.Retain":
		return &summary{Get: &get{Counted: true}}
	case "sync.Pool.Put", "pool/objpool.Pool.Put", "pool/objpool.Bounded.Put":
		return &summary{Puts: []put{{Param: 1}}}
	case "pool/bytepool.Put":
		return &summary{Puts: []put{{}}}
	case "pool/objpool.Ref.Release", "table.Table.Release":
		return &summary{Puts: []put{{Kind: kindRelease}}}
	case "pool/bytepool.Buffer.Release":
		return &summary{Puts: []put{{Kind: kindEmpty}}}
	case "pool/gzippool.Reader.Close", "pool/gzippool.Writer.Close", "pool/gzippool.Writer.Abandon":
		return &summary{Puts: []put{{Kind: kindClose}}}
	}
	// An interface such as httputil.BufferPool stands for a pool.
	sig := fn.Signature()
	if fn.Name() == "Put" && sig.Recv() != nil && types.IsInterface(sig.Recv().Type()) &&
		strings.HasSuffix(typeName(sig.Recv().Type()), "Pool") && sig.Params().Len() == 1 && sig.Results().Len() == 0 {
		return &summary{Puts: []put{{Param: 1}}}
	}
	return nil
}

// syncPoolSummary is knownSummary for a call on a sync.Pool. That pool resets
// nothing, so the summary also says which pool it is.
func syncPoolSummary(fn *types.Func, call *ssa.CallCommon) *summary {
	switch qualifiedName(fn) {
	case "sync.Pool.Get":
		return &summary{Get: &get{Pool: poolName(call.Args[0])}}
	case "sync.Pool.Put":
		return &summary{Puts: []put{{Param: 1, Pool: poolName(call.Args[0])}}}
	}
	return nil
}

// poolName identifies the variable or field that holds a pool, or returns "".
func poolName(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Global:
		return v.String()
	case *ssa.FieldAddr:
		return typeName(v.X.Type()) + "." + fieldOf(v).Name()
	case *ssa.IndexAddr:
		return poolName(v.X)
	case *ssa.UnOp:
		return poolName(v.X)
	case *ssa.Alloc:
		return fmt.Sprint(v.Parent(), ".", v.Name())
	}
	return ""
}

var (
	// aliasFuncs return a part of their first argument.
	aliasFuncs = regexp.MustCompile(`^(bytes\.(Trim\w*|Cut\w*|Split\w*|Fields\w*)|slices\.(Clip|Grow|Compact\w*|Delete\w*|Insert)|` +
		`bytes\.Buffer\.(Bytes|Next|Peek|AvailableBuffer)|bufio\.Reader\.(Peek|ReadSlice|ReadLine)|pool/bytepool\.Buffer\.(Bytes|AvailableBuffer)|` +
		`pool/objpool\.Ref\.Value|table\.(Table\.(Value|Rows)|Value\.Bytes))$`)
	// splitFuncs return a slice of parts of their first argument.
	splitFuncs = regexp.MustCompile(`^bytes\.(Split|SplitN|SplitAfter|SplitAfterN|Fields|FieldsFunc)$`)
	// errorMakers never return nil.
	errorMakers = regexp.MustCompile(`errors\.Newf?$|\.Errorf$`)
	// wrapperFuncs return something that goes on reading or writing an argument.
	wrapperFuncs = regexp.MustCompile(`\.New\w*(Reader|Writer|Encoder|Decoder|Scanner)(Size|Level|Dict)*$|` +
		`^(bytes\.NewBuffer|io\.(NopCloser|LimitReader|TeeReader)|net/http\.NewRequest(WithContext)?)$`)
)

// knownEffect returns what fn does with its argument i, if convention says.
func knownEffect(fn *types.Func, i int) (effect, bool) {
	name, sig := qualifiedName(fn), fn.Signature()
	param := paramType(sig, i)
	switch {
	case i == 0 && name == "bytes.Cut":
		return effect{Result: alias, LaterAliases: []int{1}}, true
	case i == 0 && aliasFuncs.MatchString(name):
		return effect{Result: alias}, true
	case wrapperFuncs.MatchString(name) && isStream(param):
		return effect{Result: wrapper, Keeps: true}, true
	case isAppendStyle(fn, i):
		return effect{Result: alias, Leaves: clean}, true
	case i == 0 && sig.Recv() != nil && isCounted(param):
		return effect{}, true // its methods only borrow it
	}
	return effect{}, false
}

// isAppendStyle reports whether argument i is the dst of an AppendX(dst, ...).
func isAppendStyle(fn *types.Func, i int) bool {
	sig := fn.Signature()
	if sig.Recv() != nil {
		i--
	}
	return i == 0 && strings.HasPrefix(fn.Name(), "Append") && returnsSlice(sig) &&
		types.Identical(sig.Params().At(0).Type(), sig.Results().At(0).Type())
}

// isStream reports whether t is something that a reader or writer can wrap.
func isStream(t types.Type) bool {
	return isSlice(t) || types.IsInterface(t) && (hasMethod(t, "Read") || hasMethod(t, "Write"))
}

// isCountDown reports whether call subtracts a constant from an atomic counter.
func isCountDown(call *ssa.CallCommon) bool {
	fn := callee(call)
	if fn == nil || fn.Pkg() == nil || fn.Pkg().Path() != "sync/atomic" || !strings.HasPrefix(fn.Name(), "Add") {
		return false
	}
	delta, ok := call.Args[1].(*ssa.Const)
	return ok && delta.Int64() < 0
}

// isUnlock reports whether call unlocks a mutex.
func isUnlock(call *ssa.CallCommon) bool {
	fn := callee(call)
	return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "sync" && strings.HasSuffix(fn.Name(), "Unlock")
}

// startsGoroutine reports whether fn runs its function argument concurrently.
func startsGoroutine(fn *types.Func) bool {
	switch qualifiedName(fn) {
	case "sync.WaitGroup.Go", "golang.org/x/sync/errgroup.Group.Go", "golang.org/x/sync/errgroup.Group.TryGo",
		"time.AfterFunc", "context.AfterFunc":
		return true
	}
	return false
}

// storesLastArgument reports whether fn keeps its last argument in its receiver.
func storesLastArgument(fn *types.Func) bool {
	switch qualifiedName(fn) {
	case "sync.Map.Store", "sync.Map.LoadOrStore", "sync.Map.Swap", "sync/atomic.Value.Store",
		"container/list.List.PushBack", "container/list.List.PushFront":
		return true
	}
	return false
}

// deletesFromMap reports whether fn is sync.Map's form of delete.
func deletesFromMap(fn *types.Func) bool {
	return strings.HasPrefix(qualifiedName(fn), "sync.Map.") && strings.HasSuffix(fn.Name(), "Delete")
}

// endsTest reports whether call is one of the methods of testing.TB that never
// return. The SSA builder knows this only of static calls.
func endsTest(call *ssa.CallCommon) bool {
	if !call.IsInvoke() || typeName(call.Value.Type()) != "testing.TB" {
		return false
	}
	switch call.Method.Name() {
	case "Fatal", "Fatalf", "FailNow", "Skip", "Skipf", "SkipNow":
		return true
	}
	return false
}
