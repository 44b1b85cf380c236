// Package edit lets people change a live table in a spreadsheet.
//
// [Source] gives the rows for a workbook that carries a baseline: a record of
// what each cell held when it was exported.
package edit
