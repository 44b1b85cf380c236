// Package json writes and reads rows as a JSON array of objects, or as JSON
// Lines.
//
// It is written by hand because encoding/json reaches each value through an
// interface, which allocates for every cell.
//
// # Writing
//
// A [Writer] puts each row on a line of its own, with the values that
// PostgreSQL's to_json gives: numbers keep every digit, JSON is embedded,
// arrays are arrays, and timestamps are in ISO 8601. NaN and the infinities
// are strings, as is every type that JSON has no form for. Where two columns
// share a name, the later one gets a suffix such as _2.
//
// # Reading
//
// [Read] makes a column of each key that any record has, in the order of first
// appearance; an absent key is NULL. The columns are of table.KindMixed: strings
// are text, numbers are decimals with every digit as it was written, and arrays
// and objects are JSON.
package json
