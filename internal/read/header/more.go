package header

import "slices"

// maxMoreHeadings is how many further rows a header is thought to have.
const maxMoreHeadings = 4

// MoreHeadings returns how many of the rows below a header look like units or more
// headings: words alone, over columns of values.
func MoreHeadings(rows []Row) int {
	n := slices.IndexFunc(rows, func(r Row) bool { return r.Filled > r.Count(Label) })
	if n <= 0 || n > maxMoreHeadings || len(rows) < 3 {
		return 0
	}
	values := rows[n:]
	// Rows of data may have words alone too.
	for n > 0 && rows[n-1].WordsOverValues(values) == 0 {
		n--
	}
	if n == 0 {
		return 0
	}
	// Words over just one column of values are more likely a note such as n/a.
	words := rows[0].WordsOverValues(values)
	if words > 1 || words == 1 && (rows[0].Filled < values[0].Filled || n > 1 && !sharesText(&rows[0], &rows[1])) {
		return n
	}
	return 0
}

// sharesText reports whether two rows have the same text in any column.
func sharesText(a, b *Row) bool {
	for i := range min(len(a.Cells), len(b.Cells)) {
		if a.Cells[i].IsFilled() && a.Cells[i].Text == b.Cells[i].Text {
			return true
		}
	}
	return false
}
