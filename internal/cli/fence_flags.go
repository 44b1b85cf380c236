package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/decant-db/decant"
)

// registerFence adds the flags by which import and apply limit what a file may touch.
func registerFence(flags *pflag.FlagSet, scopes, only, lookups *[]string) {
	flags.StringArrayVar(scopes, "scope", nil, "fill a column, as `COLUMN=VALUE`, and touch no row with another value")
	flags.StringSliceVar(only, "only", nil, "let the file fill only these `COLUMNS`")
	flags.StringArrayVar(lookups, "lookup", nil, "find a foreign key by a name, as `HEADING=COLUMN:BY`")
}

// parseScope refuses two values for a column, as using either could touch the wrong rows.
func parseScope(arguments []string) (map[string]string, error) {
	scope := map[string]string{}
	for _, argument := range arguments {
		column, value, ok := strings.Cut(argument, "=")
		if !ok || column == "" {
			return nil, fmt.Errorf("--scope takes COLUMN=VALUE, not %q", argument)
		}
		if earlier, repeated := scope[column]; repeated && earlier != value {
			return nil, fmt.Errorf("--scope gives %q more than one value", column)
		}
		scope[column] = value
	}
	return scope, nil
}

func parseLookups(arguments []string) (map[string]decant.Lookup, error) {
	pairs, err := parsePairs("--lookup", arguments)
	lookups := map[string]decant.Lookup{}
	for heading, value := range pairs {
		column, by, _ := strings.Cut(value, ":")
		if column == "" || by == "" {
			return nil, fmt.Errorf("--lookup takes HEADING=COLUMN:BY, such as Category=category_id:name, not %q", heading+"="+value)
		}
		lookups[heading] = decant.Lookup{Column: column, By: by}
	}
	return lookups, err
}

func trimAll(names []string) []string {
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}
