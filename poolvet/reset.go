package poolvet

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// contents is what a buffer holds.
type contents uint8

const (
	stale   contents = iota // whatever it held when it came
	written                 // something written since
	clean                   // nothing, or nothing that the pass can vouch for
)

// A resetLedger collects the two halves of a missing reset, which are often in
// different functions. It takes both, for one pool, to make a finding.
type resetLedger struct {
	writes    []staleWrite
	decodings []decoding
	puts      map[string]ssa.CallInstruction // by pool: the first Put of a buffer with contents
}

// A staleWrite adds to a buffer that has not been reset since its Get.
type staleWrite struct {
	pool       string
	get, write ssa.Instruction
}

// isBuffer reports whether t is like a bytes.Buffer or a hash: it collects
// what is written to it until it is reset.
func isBuffer(t types.Type) bool {
	reset := method(t, "Reset")
	return reset != nil && reset.Signature().Params().Len() == 0 && hasMethod(t, "Write")
}

// isEmptied reports whether v has the form x[:0].
func isEmptied(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return false
	}
	high, ok := slice.High.(*ssa.Const)
	return ok && high.Value != nil && high.Int64() == 0
}

// noteContents applies to the object's contents a call that has it as
// argument i, with the effect e.
func (t *tracer) noteContents(instr ssa.CallInstruction, s *state, i int, e effect) {
	call := instr.Common()
	arg, name := arguments(call)[i], ""
	if i == 0 {
		name = methodName(call)
	}
	switch {
	case s.contents == written && isSlice(arg.Type()) && !returnsSlice(call.Signature()):
		return // a callee cannot shorten its caller's slice
	case name == "Reset" || name == "Truncate":
		e = effect{Leaves: clean}
	case strings.HasPrefix(name, "Write") && name != "WriteTo", name == "ReadFrom",
		name == "" && types.IsInterface(arg.Type()) && hasMethod(arg.Type(), "Write") && !hasMethod(arg.Type(), "Reset"):
		e = effect{Appends: true, Leaves: written}
	case name == "String" || name == "Bytes" || name == "Len" || name == "Cap" || name == "Grow" || strings.HasPrefix(name, "Sum"):
		e = effect{}
	}
	if e.Appends {
		t.noteAppend(instr, s, isBuffer(unconverted(arg).Type()))
	}
	if e.Leaves != stale {
		s.contents = e.Leaves
	}
}

// noteAppend records that instr adds to the object's contents.
func (t *tracer) noteAppend(instr ssa.Instruction, s *state, buffer bool) {
	if s.contents != stale {
		return
	}
	s.appended = true
	if buffer && t.source.Pool != "" {
		t.resets.writes = append(t.resets.writes, staleWrite{t.source.Pool, t.origin.at, instr})
	}
}

// notePut records whether the object goes back to a sync.Pool with contents.
func (t *tracer) notePut(instr ssa.CallInstruction, s *state, p put) {
	if s.contents == clean || p.Pool == "" {
		return
	}
	s.putPool = p.Pool
	inField := t.origin.place.isCell() && !t.origin.place.isVariable()
	if (s.contents == written || inField) && t.resets.puts[p.Pool] == nil {
		if t.resets.puts == nil {
			t.resets.puts = map[string]ssa.CallInstruction{}
		}
		t.resets.puts[p.Pool] = instr
	}
}

func (c *checker) reportMissingResets() {
	for _, w := range c.resets.writes {
		if put := c.resets.puts[w.pool]; put != nil {
			c.report("no-reset", w.get,
				"this buffer is reset neither before the write at %s nor before %s, so it starts with its last user's data: reset it after Get",
				c.line(w.write), c.describe(put))
			c.suggest("no-reset", w.get, c.resetAfter(w.get))
		}
	}
}
