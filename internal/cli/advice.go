package cli

import (
	"regexp"
	"strings"

	"github.com/decant-db/decant/internal/diag"
)

// irregularFlags are the flags that are not their option's field in kebab case.
// A field with no flag has "".
var irregularFlags = map[string]string{
	"Types":        "type",
	"Aliases":      "alias",
	"Lookups":      "lookup",
	"Sheets":       "sheet",
	"NumberFormat": "column-format",
	"TempDir":      "",
	"Formats":      "",
}

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	shellSafe = regexp.MustCompile(`^[\pL\pN_.,:=/+@%-]+$`)
)

// withFlags returns a library's message with the options that it advises as flags.
func withFlags(message string) string { return diag.Respell(message, flagFor) }

// flagFor returns what to type for an option, or "" if it has no flag.
func flagFor(option diag.Option) string {
	name, irregular := irregularFlags[option.Field]
	if !irregular {
		name = strings.ToLower(wordStart.ReplaceAllString(option.Field, "$1-$2"))
	}
	switch value := strings.Join(option.Values, "="); {
	case name == "":
		return ""
	case len(option.Values) == 0:
		return "--" + name
	case shellSafe.MatchString(value):
		return "--" + name + " " + value
	default:
		return "--" + name + " '" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
}
