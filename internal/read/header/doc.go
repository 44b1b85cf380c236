// Package header finds the row of a table that holds its headings.
//
// It works on a sample: copies of the first rows that are not empty. Each cell has
// a [Class]: blank, words, a year or date, or another number. A row looks like
// headings if it has words and no numbers, though it may have a run of years or
// dates. The first of these rules that applies chooses the header:
//
//  1. The user names the row, or says that there is none.
//  2. Every cell of a row names a column of the destination. Of several such rows,
//     the one that names most wins, unless it is no wider than a row above it and
//     so may be data. This rule keeps an export from being taken for anything else.
//  3. The user's range names its first row.
//  4. The sheet declares one table, with nothing but a title above it.
//  5. A row of headings stands under titles, as described below.
//  6. It is the first row.
//
// # Titles
//
// Comments that start with # or // are passed over first, if a row of headings
// follows them. Then a later row takes the first row's place only on evidence. It
// must look like headings, and be over half as wide as the widest row. The
// evidence is of three kinds, and as a rule it takes two:
//
//	Weekly stock         it is wider than all the rows above it;
//	                     a blank row sets it apart;
//	sku,qty              its words stand over a column of numbers or dates.
//	B7,4
//
// Width alone is enough under rows of a single cell, but the choice is then
// [Choice.Weak]: in text, "tags" above "a;b" may as well be a file of one column.
// A row that is no wider than those above needs them to be captions, such as
// "Branch: 7" or "By:,Ada".
//
// A first row that lacks just one heading, and has data straight below it, is
// never a title. Programs leave the heading of an index empty.
//
// A header is one row. [MoreHeadings] tells when the rows below seem to belong to
// it, which is a matter for a warning.
package header
