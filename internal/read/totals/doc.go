// Package totals finds the rows of a table that are not data: totals, subtotals,
// and notes below it. It reads each row once, and allocates only for those it finds.
//
// # Totals
//
// A row is a total if it has a formula that adds up the cells above it. It is one
// too if its numbers are the sums of those above, back to the top or to an earlier
// total, and its other cells are blank but for one label:
//
//	bolt,3
//	nut,4
//	North,7      3 + 4
//	bolt,1
//	South,1      1
//	All,8        3 + 4 + 1
//
// Data adds up by chance as well, so a sum needs one more sign: a word for a total
// in its label, a blank in a column that is mostly filled, or being the last row.
// Without any it is only a guess. Guesses stand if a later total is consistent with
// them, as All is with North and South, and are dropped otherwise. A column that
// counts 1, 2, 3 is never a sum.
//
// Near the end, a row whose first cell is a word for a total needs no arithmetic.
//
// # Notes
//
// Notes are the last rows of a table, if they follow a blank row or a total, start
// with words, and fill at most half of the columns.
package totals
