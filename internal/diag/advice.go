package diag

import (
	"regexp"
	"strconv"
	"strings"
)

// An Option is a field of an options struct, as a message advises it. The
// message spells it in backquotes, as it would stand in a struct literal:
//
//	`FillMerged`
//	`HeaderRow: 3`
//	`Encoding: "windows-1252"`
//	`Map: {"Net (€)": "net"}`
//
// Format the strings with %q. A front end that has other names for the options,
// such as flags, replaces them with [Respell].
type Option struct {
	Field string
	// Values has nothing for a bare field, and the key and the value for an
	// entry of a map.
	Values []string
}

const (
	quoted  = `"(?:[^"\\]|\\.)*"`
	literal = `(` + quoted + `|[\w.,'-]+)`
)

// optionPattern matches quoted text first, so that a user's own backquotes
// are passed over.
var optionPattern = regexp.MustCompile(quoted + "|`([A-Z][A-Za-z]*)(?:: (?:" + literal + `|\{` + literal + ": " + literal + `\}))?` + "`")

// Respell returns message with each option that it advises replaced by what
// spell returns. Where that is "", the option stays as it is.
func Respell(message string, spell func(Option) string) string {
	if !strings.Contains(message, "`") {
		return message
	}
	return optionPattern.ReplaceAllStringFunc(message, func(match string) string {
		parts := optionPattern.FindStringSubmatch(match)
		if parts[1] == "" {
			return match
		}
		option := Option{Field: parts[1]}
		for _, value := range parts[2:] {
			if text, err := strconv.Unquote(value); err == nil {
				option.Values = append(option.Values, text)
			} else if value != "" {
				option.Values = append(option.Values, value)
			}
		}
		if spelled := spell(option); spelled != "" {
			return spelled
		}
		return match
	})
}
