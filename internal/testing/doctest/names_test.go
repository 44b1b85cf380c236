//go:build unix && !race && !poolcheck

package doctest

import (
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/compat"
)

var (
	// memberTable matches a table that lists the fields or methods of a type.
	memberTable = regexp.MustCompile(`(?m)^\| (?:Option|Field|Method) \|.*\n(?:\|.*\n)+`)
	bareName    = regexp.MustCompile("`([A-Z][a-z]\\w*)[`(:]")
	dottedName  = regexp.MustCompile("`[*&]?(\\w+(?:\\.[A-Z]\\w*)+)")
)

// unknownNames returns the names in a page's sentences and tables that claim to
// be in the API and are not: those that start with one of its packages or
// types, and those in a table of options.
func unknownNames(markdown string, api []string) (unknown []string) {
	known, parents := make(map[string]bool), make(map[string]bool)
	for _, line := range api {
		name, _, _ := strings.Cut(line, " ")
		parts := strings.Split(name, ".")
		for i, part := range parts {
			known[strings.Join(parts[i:], ".")] = true
			parents[part] = parents[part] || i < len(parts)-1
		}
	}
	parents["csv"], parents["json"] = false, false // the standard library has these too
	for _, m := range dottedName.FindAllStringSubmatch(markdown, -1) {
		parts := strings.Split(m[1], ".")
		depth := 1 // a type and its member, whose own type is not followed
		if !token.IsExported(parts[0]) {
			depth = 2 // with a package before them
		}
		for i := 0; i < min(depth, len(parts)-1) && parents[parts[i]]; i++ {
			if !known[parts[i]+"."+parts[i+1]] {
				unknown = append(unknown, m[1])
				break
			}
		}
	}
	for _, table := range memberTable.FindAllString(markdown, -1) {
		for _, m := range bareName.FindAllStringSubmatch(table, -1) {
			if !known[m[1]] {
				unknown = append(unknown, m[1])
			}
		}
	}
	return unknown
}

func TestTheGoNamesInSentencesAndTablesExist(t *testing.T) {
	api := compat.API(t)
	for _, p := range readPages(t) {
		if unknown := unknownNames(p.text, api); len(unknown) > 0 {
			t.Errorf("%s has names that no package exports: %s", p.name, strings.Join(unknown, ", "))
		}
	}

	const page = "`download.Options.Dirr`, `Options.TempDir`, `pglock.Opn(ctx)`, `http.Flusher`\n| Option | Default |\n| `TempDir` | `GET`, in `Dirr` |\n"
	if got, want := unknownNames(page, api), []string{"download.Options.Dirr", "pglock.Opn", "Dirr"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
