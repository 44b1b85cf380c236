package baseline

import (
	"fmt"
	"slices"
	"strings"
)

// A Sheet says where a layout's columns are in a file, in which they may have
// been moved or removed. Positions count from 0, and are -1 for what is absent.
type Sheet struct {
	*Layout
	// At has the position of each of the layout's columns.
	At                   []int
	ActionAt, BaselineAt int
	// Unknown has the positions of the headings that were not exported.
	Unknown []int
}

// IsHeading reports whether a heading is meant for a baseline's.
func IsHeading(heading string) bool { return strings.HasPrefix(Fold(heading), HeadingPrefix) }

// Fold returns the same for headings that differ only in case and in spacing.
func Fold(heading string) string { return strings.ToLower(strings.Join(strings.Fields(heading), " ")) }

// Locate reads a file's header. It fails with [ErrMissing], as [ParseHeading]
// does, or if a key's column is gone or a heading is there twice.
func Locate(header []string) (*Sheet, error) {
	at := slices.IndexFunc(header, IsHeading)
	if at < 0 {
		return nil, ErrMissing
	}
	layout, err := ParseHeading(header[at])
	if err != nil {
		return nil, err
	}
	s := &Sheet{Layout: layout, At: slices.Repeat([]int{-1}, len(layout.Columns)), ActionAt: -1, BaselineAt: -1}
	places := map[string]*int{ActionHeading: &s.ActionAt}
	for i, c := range layout.Columns {
		places[Fold(c.Heading)] = &s.At[i]
	}
	for i, heading := range header {
		place := places[Fold(heading)]
		if IsHeading(heading) {
			heading, place = HeadingPrefix, &s.BaselineAt
		}
		switch {
		case place == nil:
			s.Unknown = append(s.Unknown, i)
		case *place >= 0:
			return nil, fmt.Errorf("two columns are headed %q: remove or rename the copy", heading)
		default:
			*place = i
		}
	}
	for i, c := range layout.Columns {
		if c.Key && s.At[i] < 0 {
			return nil, fmt.Errorf("the column %q is gone, and it is the key that tells the rows apart: put it back, under that heading", c.Heading)
		}
	}
	return s, nil
}
