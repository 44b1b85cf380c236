// Package read opens a file of rows as people save it, and gives named
// columns of raw cells.
//
// [Open] works in three steps. It tells the container, the encoding and the
// format from the first bytes. It samples the first rows to find the delimiter,
// the header and the columns that are in use. Then it starts again from the
// top, and [Input.Next] streams the rows with no allocation. A pipe is recorded
// for as long as it may have to be read again.
//
// Detection leaves a clean file as it is. Whatever it skips, it reports in
// [Input.Warnings]; what reads two ways equally well, it refuses, naming the
// flag of decant import that settles it.
//
// Cells from CSV are NULL or text. Cells from JSON are also booleans, decimals
// as they were written, and nested JSON. Cells from a workbook are NULL, text,
// booleans, decimals with no exponent, dates, times and timestamps. All text is
// valid UTF-8, and none is trimmed.
package read
