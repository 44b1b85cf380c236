package poolvet

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// checkExit reports what is wrong with the object when the function returns.
func (t *tracer) checkExit(e exit) {
	returned := t.returned(e)
	if e.put == nil {
		if returned != self && returned != container {
			t.checkLeak(e.state, e.ret, "on the path that returns")
		}
		return
	}
	if e.putKind == kindClose {
		// A closed reader or writer no longer points into the pool, so the only
		// mistake is to return one that a defer closes on the way out.
		if _, deferred := e.put.(*ssa.Defer); deferred && (returned == self || returned == wrapper) {
			t.reportReturn(e, returned)
		}
		return
	}
	if e.invalid(returned) && !t.fails(e) {
		t.reportReturn(e, returned)
	}
	if e.invalid(e.escaped) {
		t.reportStore(e.escape, e.state, e.escaped)
	}
	for _, cell := range e.sortedHolders() {
		h := e.holders[cell]
		if !cell.isCell() || !outlives(cell, t.fn) || !e.invalid(h.relation) {
			continue
		}
		switch {
		case h.relation == self && h.stored == nil:
			t.checkFieldLeftSet(e.state, cell)
			t.checkCloserLiteral(e.state, cell)
		case h.relation == self && t.putReads(e.state, cell):
			// The function fills the field before it puts it, each time.
		case h.stored != nil:
			t.reportStore(h.stored, e.state, h.relation)
		}
	}
}

// returned gives the closest relation to the object among the results.
func (t *tracer) returned(e exit) relation {
	r := unrelated
	for _, v := range e.ret.Results {
		r = max(r, t.relation(e.state, v))
	}
	return r
}

// fails reports whether the path returns an error, so that its caller will not
// look at the other results.
func (t *tracer) fails(e exit) bool {
	last := len(e.ret.Results) - 1
	if last < 1 || !isError(e.ret.Results[last].Type()) {
		return false
	}
	isNil, known := t.compares(e, e.ret.Results[last], "nil")
	return known && !isNil
}

// compares returns whether v equals a constant at an exit, if that is known.
func (t *tracer) compares(e exit, v ssa.Value, constant string) (equal, known bool) {
	copied := t.follow(t.origin.place, "copy")
	return t.carried(e.facts, copied, v).lookup(t.equals(copied, constant))
}

// putReads reports whether the Put took its argument from cell.
func (t *tracer) putReads(s *state, cell *place) bool {
	return slices.ContainsFunc(arguments(s.put.Common()), func(arg ssa.Value) bool {
		addr := loadedFrom(unconverted(arg))
		return addr != nil && t.cell(addr) == cell || cell.below(t.name(arg))
	})
}

// summarizeGet records if the function returns an object that it got.
func (t *tracer) summarizeGet(sum *summary, exits []exit) {
	if call, ok := t.origin.at.(*ssa.Call); !ok || t.summaryOf(call.Common()).Get == nil {
		return
	}
	for _, e := range exits {
		i := slices.IndexFunc(e.ret.Results, func(v ssa.Value) bool { return t.relation(e.state, v) == self })
		if i < 0 || e.put != nil {
			continue
		}
		if sum.Get == nil {
			sum.Get = &get{Result: i, Pool: t.source.Pool, Counted: t.source.Counted, Lent: fieldsWhere(t.isLent, []exit{e})}
		}
		if e.kept {
			sum.Get.Counted = false // the caller may only be borrowing it
		}
		if e.contents == clean {
			sum.Get.Pool = ""
		}
	}
}

// summarizeEffect returns what the function does with the object. Where paths
// differ, it chooses what leads to fewer findings in callers.
func (t *tracer) summarizeEffect(exits []exit) effect {
	var sum effect
	results := map[*ssa.Return]holder{} // what each return gives on all of its paths
	for _, e := range exits {
		sum.Keeps = sum.Keeps || e.kept || e.put != nil || t.returned(e) == self || t.returned(e) == container
		sum.Appends = sum.Appends || e.appended
		sum.Leaves = max(sum.Leaves, e.contents)
		if len(e.ret.Results) > 0 {
			h := t.holder(e.state, e.ret.Results[0])
			if earlier, ok := results[e.ret]; !ok || h.relation < earlier.relation {
				results[e.ret] = h
			}
		}
	}
	// A function that puts the object returns it or a replacement, as when a buffer grows.
	if !slices.ContainsFunc(exits, func(e exit) bool { return e.put != nil }) {
		for _, e := range exits {
			if h := results[e.ret]; h.relation > sum.Result {
				sum.Result, sum.Field = h.relation, h.field
			}
		}
		if t.isDoubtful(sum.Result, exits) {
			sum.Result, sum.Field = unrelated, ""
		}
		sum.LaterAliases = t.laterAliases(exits)
	}
	sum.Detaches, sum.Stores = fieldsWhere(t.isDetached, exits), t.summarizeStorage(exits)
	sum.Shares = len(exits) > 0 && !slices.ContainsFunc(exits, func(e exit) bool { return e.handoff == nil })
	return sum
}

// isDoubtful reports a first result that is not to be held against a caller: an
// error that mentions the object, or a pointer that is the object for some inputs
// and another for the rest.
func (t *tracer) isDoubtful(r relation, exits []exit) bool {
	return r != unrelated && slices.ContainsFunc(exits, func(e exit) bool {
		v := e.ret.Results[0]
		return r == container && isError(v.Type()) ||
			r == self && !isSlice(v.Type()) && !isNil(v) && t.relation(e.state, v) == unrelated && !e.facts[t.equals(t.origin.place, "nil")]
	})
}

// laterAliases lists the results after the first that some return gives as a slice
// of the object, on all of its paths.
func (t *tracer) laterAliases(exits []exit) (results []int) {
	for i := 1; i < t.fn.Signature.Results().Len(); i++ {
		isAlias := map[*ssa.Return]bool{}
		for _, e := range exits {
			soFar, seen := isAlias[e.ret]
			isAlias[e.ret] = (soFar || !seen) && isSlice(e.ret.Results[i].Type()) && t.relation(e.state, e.ret.Results[i]) >= alias
		}
		if slices.ContainsFunc(exits, func(e exit) bool { return isAlias[e.ret] }) {
			results = append(results, i)
		}
	}
	return results
}
