// Package load is the one way in: it puts the rows of files, or of a
// table.Source, into a table.
//
// # The steps
//
//  1. Match. Each input's headings find their columns, in a table that is
//     created first if need be. An input with its columns is a part.
//  2. Interpret. Each cell is read as its column's type, and encoded for COPY.
//     The values that only the server can judge are vetted by it.
//  3. Stage. The good rows go to a temporary table.
//  4. Check. Queries on the stage find the rows that the table would refuse.
//  5. Apply. The rows move into the table.
//
// The steps before the last are the plan. They change nothing and hold no lock
// that a writer would wait for, and a dry run stops after them. A plain append
// has nothing to check, so it skips the stage and streams into the table.
//
// # Reading more than once
//
// No row is kept in memory. A step that needs the rows again rewinds the input:
// to infer types, to settle a value that reads two ways, or to report the rows
// that a check found. A row is known throughout by its [rowID].
//
// All reading happens on the caller's goroutine, so a panic surfaces there.
package load
