package codec

import "github.com/decant-db/decant/table"

// AddNotes returns the sum of two writers' notes.
func AddNotes(a, b table.Notes) table.Notes {
	return table.Notes{
		MadeText:  a.MadeText + b.MadeText,
		Rounded:   a.Rounded + b.Rounded,
		Truncated: a.Truncated + b.Truncated,
		Repaired:  a.Repaired + b.Repaired,
		Formulas:  a.Formulas + b.Formulas,
		Measures:  a.Measures + b.Measures,
	}
}
