package cli

import (
	"slices"
	"strings"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/format"
	"github.com/decant-db/decant/format/parquet"
)

// moreFormats are those that the command has beyond [decant.Formats].
func moreFormats() []format.Descriptor { return []format.Descriptor{parquet.Format()} }

// describeFormat finds one of the command's formats by its name, in any case.
func describeFormat(name string) (format.Descriptor, error) {
	return decant.Format(strings.ToLower(name)).Describe(moreFormats()...)
}

// formatNames lists the command's formats that can do something, such as be written.
func formatNames(can func(format.Descriptor) bool) []string {
	var names []string
	for _, descriptor := range slices.Concat(decant.Formats(), moreFormats()) {
		if can(descriptor) {
			names = append(names, descriptor.Name())
		}
	}
	return names
}
