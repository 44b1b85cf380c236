// Package flagcheck finds flags that a command line gives in vain.
package flagcheck

import (
	"slices"

	"github.com/spf13/pflag"
)

// Repeated returns a warning for each flag that keeps one value, and that
// args give different ones. It shows no value, as one may hold a password.
func Repeated(flags *pflag.FlagSet, args []string) (warnings []string) {
	again := pflag.NewFlagSet("", pflag.ContinueOnError) // parsing with flags itself would reset its Args
	again.AddFlagSet(flags)
	first := make(map[*pflag.Flag]string)
	// The command has parsed args already, so this fails only for completion,
	// whose flags are another command's.
	_ = again.ParseAll(args, func(flag *pflag.Flag, value string) error {
		earlier, repeated := first[flag]
		if !repeated {
			first[flag] = value
		}
		warning := "--" + flag.Name + " is given more than one value; only the last is used"
		if repeated && earlier != value && !keepsEveryValue(flag) && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
		return nil
	})
	return warnings
}

func keepsEveryValue(flag *pflag.Flag) bool {
	_, isList := flag.Value.(pflag.SliceValue)
	_, isRepeatable := flag.Value.(repeatable)
	return isList || isRepeatable || flag.Value.Type() == "func"
}
