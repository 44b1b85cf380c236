package flagcheck

import "github.com/spf13/pflag"

// RepeatableStringVar defines a flag that keeps every value and has the type
// "string", for one that was released with that type and can now be repeated.
func RepeatableStringVar(flags *pflag.FlagSet, values *[]string, name, usage string) {
	flags.Var(repeatable{values}, name, usage)
}

type repeatable struct{ values *[]string }

func (repeatable) Type() string   { return "string" }
func (repeatable) String() string { return "" }

func (r repeatable) Set(value string) error {
	*r.values = append(*r.values, value)
	return nil
}
