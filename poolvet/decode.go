package poolvet

import (
	"go/types"
	"reflect"
	"regexp"

	"golang.org/x/tools/go/ssa"
)

// mergingDecoders leave alone the fields that their input does not mention.
var mergingDecoders = regexp.MustCompile(`(?i)(json|jsoniter|json-iterator/go|sonic|xml|gob|yaml|toml|msgpack|cbor)([./]v\d+)?\.(Unmarshal|(Decoder|API)\.(Decode|Unmarshal))$`)

var resetName = regexp.MustCompile(`(?i)reset|clear|zero`)

// A decoding fills a struct that has come from a sync.Pool.
type decoding struct {
	staleWrite
	typ types.Type // a pointer to the struct
}

// noteDecoding records a call that decodes into the object, which is argument i.
func (t *tracer) noteDecoding(instr ssa.CallInstruction, i int) {
	fn, typ := callee(instr.Common()), unconverted(arguments(instr.Common())[i]).Type()
	if fn != nil && t.source.Pool != "" && underlyingIs[*types.Struct](pointee(typ)) && mergingDecoders.MatchString(qualifiedName(fn)) {
		t.resets.decodings = append(t.resets.decodings, decoding{staleWrite{t.source.Pool, t.origin.at, instr}, typ})
	}
}

// reportStaleDecodings goes by the whole package: if nothing in it clears a
// field, that field keeps one input's value for the next input that lacks it.
func (c *checker) reportStaleDecodings() {
	for _, d := range c.resets.decodings {
		if !c.putsTo(d.pool) {
			continue // the package that has the pool may do the clearing
		}
		if field, why := c.unclearedField(d.typ); field != nil {
			c.report("no-reset", d.get, "this struct is decoded into at %s, and %s its field %s, so it can keep its last user's data: zero the struct after Get",
				c.line(d.write), why, field.Name())
			c.suggest("no-reset", d.get, c.resetAfter(d.get))
		}
	}
}

// putsTo reports whether the package itself calls Put on a sync.Pool.
func (c *checker) putsTo(pool string) bool {
	for call := range instructions[ssa.CallInstruction](c.funcs...) {
		if fn := callee(call.Common()); fn != nil && qualifiedName(fn) == "sync.Pool.Put" && poolName(call.Common().Args[0]) == pool {
			return true
		}
	}
	return false
}

// unclearedField returns the first field that a decoder fills and the package
// never clears, and what the package does instead. It returns nil if there is
// none, or if the struct may be cleared out of sight.
func (c *checker) unclearedField(pointer types.Type) (_ *types.Var, why string) {
	if hasMethod(pointer, "UnmarshalJSON") {
		return nil, ""
	}
	cleared, cut := map[*types.Var]bool{}, map[*types.Var]bool{}
	for instr := range instructions[ssa.Instruction](c.funcs...) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if _, isNew := instr.Addr.(*ssa.Alloc); !isNew && types.Identical(instr.Addr.Type(), pointer) {
				return nil, ""
			}
			if field := outerField(instr.Addr, pointer); field != nil && isEmptied(instr.Val) && hasMergedElements(instr.Val.Type()) {
				cut[field] = true
			} else {
				cleared[field] = true
			}
		case ssa.CallInstruction:
			call := instr.Common()
			clears := builtinName(call) == "clear" || builtinName(call) == "delete" || callee(call) != nil && resetName.MatchString(callee(call).Name())
			for _, arg := range arguments(call) {
				if clears && c.local(call) == nil && types.Identical(unconverted(arg).Type(), pointer) {
					return nil, ""
				} else if clears {
					cleared[outerField(arg, pointer)] = true
				}
			}
		}
	}

	fields := pointee(pointer).Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		switch field := fields.Field(i).Origin(); {
		case !field.Exported() || cleared[field] || reflect.StructTag(fields.Tag(i)).Get("json") == "-":
		case cut[field]:
			return field, "cutting to length zero does not clear the elements of"
		default:
			return field, "nothing clears"
		}
	}
	return nil, ""
}

// hasMergedElements reports a slice whose old elements a decoder fills in, and
// does not replace.
func hasMergedElements(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && (underlyingIs[*types.Struct](pointee(slice.Elem())) || underlyingIs[*types.Map](slice.Elem()))
}

// outerField returns the field of an existing *T through which v is reached, or nil.
func outerField(v ssa.Value, pointer types.Type) *types.Var {
	for {
		switch inner := v.(type) {
		case *ssa.FieldAddr:
			if _, isNew := inner.X.(*ssa.Alloc); !isNew && types.Identical(inner.X.Type(), pointer) {
				return fieldOf(inner)
			}
			v = inner.X
		case *ssa.IndexAddr:
			v = inner.X
		case *ssa.Slice:
			v = inner.X
		case *ssa.UnOp:
			v = inner.X
		default:
			return nil
		}
	}
}
