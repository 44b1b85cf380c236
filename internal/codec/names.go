package codec

import (
	"strconv"

	"github.com/decant-db/decant/table"
)

// UniqueNames returns the columns' names for a format in which none may repeat.
// Each repeated name gets the lowest suffix that no column has.
func UniqueNames(columns []table.Column) []string {
	taken := make(map[string]bool, len(columns))
	for i := range columns {
		taken[columns[i].Name] = true
	}
	keys := make([]string, len(columns))
	lastSuffix := make(map[string]int, len(columns))
	for i := range columns {
		name := columns[i].Name
		key, suffix := name, lastSuffix[name]
		for suffix > 0 && taken[key] {
			suffix++
			key = name + "_" + strconv.Itoa(suffix)
		}
		keys[i], taken[key], lastSuffix[name] = key, true, max(suffix, 1)
	}
	return keys
}
