package xlsx

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	// sheetNameLimit is Excel's, in UTF-16 units.
	sheetNameLimit = 31
	// continuationRoom is kept free in a name that has to be cut anyway.
	continuationRoom = len(" (99)")
)

// sheetNames hands out the names of one workbook's sheets, which must differ
// in more than case.
type sheetNames struct {
	taken map[string]bool
	// suffixes has how many numbers have been tried after each name, so that many
	// names which are cut to the same one are not each tried from the start.
	suffixes map[string]int
}

// claim returns the legal, unused name that is closest to wanted.
func (n *sheetNames) claim(wanted string) string {
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[]:*?/\`, r) || unicode.IsControl(r) || isControl(r) {
			return '_'
		}
		return r
	}, wanted)
	limit := sheetNameLimit
	if cutName(name, limit) != name {
		limit -= continuationRoom
	}

	if n.taken == nil {
		n.taken, n.suffixes = make(map[string]bool), make(map[string]int)
	}
	candidate := cutName(name, limit)
	for stem := foldName(candidate); !n.take(&candidate); {
		n.suffixes[stem]++
		suffix := "_" + strconv.Itoa(1+n.suffixes[stem])
		candidate = cutName(name, limit-len(suffix)) + suffix
	}
	return candidate
}

// claimContinuation returns the name for a later sheet of the set whose first
// sheet is called first.
func (n *sheetNames) claimContinuation(first string, part int) string {
	suffix := " (" + strconv.Itoa(part) + ")"
	return n.claim(cutName(first, sheetNameLimit-len(suffix)) + suffix)
}

// take mends the ends of a name, and claims it if it is free.
func (n *sheetNames) take(name *string) bool {
	if rest, ok := strings.CutPrefix(*name, "'"); ok {
		*name = "_" + rest
	}
	if rest, ok := strings.CutSuffix(*name, "'"); ok {
		*name = rest + "_"
	}
	key := foldName(*name)
	if n.taken[key] || key == "history" { // Excel keeps that one for itself
		return false
	}
	n.taken[key] = true
	return true
}

// cutName returns as much of name as has at most limit UTF-16 units.
func cutName(name string, limit int) string {
	for i, r := range name {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return name[:i]
		}
	}
	return name
}

// foldName returns the same for names that differ only in case.
func foldName(name string) string { return strings.ToLower(strings.ToUpper(name)) }
