package infer

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxName is the most bytes that PostgreSQL keeps of a name.
const maxName = 63

// Names returns a distinct column name for each heading: its words in lower
// case, joined by underscores. The same headings always give the same names.
func Names(headings []string) []string {
	taken := map[string]bool{"tableoid": true, "ctid": true, "xmin": true, "xmax": true, "cmin": true, "cmax": true}
	names, wanted := make([]string, len(headings)), make([]string, len(headings))
	for i, heading := range headings {
		if wanted[i] = shorten(Words(heading)); wanted[i] == "" {
			wanted[i] = "column_" + strconv.Itoa(i+1)
		}
	}
	// A heading that is a name already keeps it, and numbers are added last,
	// so that they take no name that another heading wants.
	for _, hasClaim := range []func(name, heading string) bool{
		func(name, heading string) bool { return name == heading },
		func(name, heading string) bool { return name == strings.TrimSpace(heading) },
		func(string, string) bool { return true },
	} {
		for i, name := range wanted {
			if names[i] == "" && !taken[name] && hasClaim(name, headings[i]) {
				names[i], taken[name] = name, true
			}
		}
	}
	repeats := map[string]int{}
	for i, name := range wanted {
		for names[i] == "" {
			repeats[name]++
			suffix := "_" + strconv.Itoa(repeats[name]+1)
			if numbered := cut(name, maxName-len(suffix)) + suffix; !taken[numbered] {
				names[i], taken[numbered] = numbered, true
			}
		}
	}
	return names
}

// Words returns the letters and digits of a heading in lower case, with one
// underscore for each gap between them.
func Words(heading string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(heading)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
	return strings.Join(words, "_")
}

// shorten ends a name that is too long with a checksum of the whole, so that
// two with the same start stay apart in whichever order they come.
func shorten(name string) string {
	if len(name) <= maxName {
		return name
	}
	suffix := fmt.Sprintf("_%08x", crc32.ChecksumIEEE([]byte(name)))
	return cut(name, maxName-len(suffix)) + suffix
}

// cut returns at most size bytes of name, ending between characters.
func cut(name string, size int) string {
	if len(name) <= size {
		return name
	}
	for !utf8.RuneStart(name[size]) {
		size--
	}
	return name[:size]
}
