package xlsx_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/table"
)

// An interopCell is a value, and what other programs must make of it.
type interopCell struct {
	value table.Value
	read  string // "kind:value", as testdata/read_workbook.py gives it
	shown string // as a spreadsheet displays it
}

// An interopSheet is one set of the workbook that other programs open.
type interopSheet struct {
	name, legalName string
	columns         []table.Column
	rows            [][]interopCell
}

func interopText(s string) interopCell { return interopCell{table.Text(s), "text:" + s, s} }

func interopKinds() interopSheet {
	at := time.Date(2024, 2, 29, 13, 5, 9, 0, time.UTC)
	tokyo := time.FixedZone("", 9*60*60)
	asText := func(v table.Value, s string) interopCell { return interopCell{v, "text:" + s, s} }
	sheet := interopSheet{name: "Kinds", legalName: "Kinds", rows: make([][]interopCell, 4)}
	// Each column has two or three values, with a NULL after the first.
	add := func(column table.Column, cells ...interopCell) {
		column.Kind = cells[0].value.Kind()
		sheet.columns = append(sheet.columns, column)
		cells = append(slices.Insert(cells, 1, interopCell{}), interopCell{})
		for i := range sheet.rows {
			sheet.rows[i] = append(sheet.rows[i], cells[i])
		}
	}
	add(table.Column{Name: "text"}, interopText("Björn"), interopText("007"), interopText("last"))
	add(table.Column{Name: "bool"},
		interopCell{table.Bool(true), "bool:true", "TRUE"},
		interopCell{table.Bool(false), "bool:false", "FALSE"})
	add(table.Column{Name: "int"},
		interopCell{table.Int(-42), "number:-42", "-42"},
		interopCell{table.Int(123456789012345), "number:123456789012345", "123456789012345"},
		asText(table.Int(7300000000000000019), "7300000000000000019"))
	add(table.Column{Name: "float4"},
		interopCell{table.Float32(0.1), "number:0.1", "0.1"},
		asText(table.Float32(float32(math.Inf(-1))), "-Infinity"))
	add(table.Column{Name: "float8"},
		interopCell{table.Float64(-2.5), "number:-2.5", "-2.5"},
		interopCell{table.Float64(1e300), "number:1e+300", "1E+300"},
		asText(table.Float64(math.NaN()), "NaN"))
	add(table.Column{Name: "money", Precision: 24, Scale: 2},
		interopCell{table.Decimal("1250.50"), "number:1250.5", "1250.50"},
		asText(table.Decimal("98765432109876543210.12"), "98765432109876543210.12"))
	add(table.Column{Name: "margin", Hints: table.Hints{Title: "Margin <%>", NumberFormat: `0.0%" R&D"`}},
		interopCell{table.Decimal("0.125"), "number:0.125", "12.5% R&D"},
		interopCell{table.Decimal("-1"), "number:-1", "-100.0% R&D"})
	add(table.Column{Name: "date"},
		interopCell{table.Date(at), "date:2024-02-29", "2024-02-29"},
		interopCell{table.Date(time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)), "date:9999-12-31", "9999-12-31"},
		asText(table.Date(time.Date(1848, 5, 9, 0, 0, 0, 0, time.UTC)), "1848-05-09"))
	add(table.Column{Name: "time"},
		interopCell{table.TimeOfDay(8 * time.Hour), "time:08:00:00", "08:00:00"},
		interopCell{table.TimeOfDay(24*time.Hour - 750*time.Millisecond), "time:23:59:59.250000", "23:59:59.250"},
		asText(table.TimeOfDay(24*time.Hour), "24:00:00"))
	add(table.Column{Name: "timestamp"},
		interopCell{table.Timestamp(at), "date:2024-02-29T13:05:09", "2024-02-29 13:05:09"},
		interopCell{table.Timestamp(at.Add(125 * time.Millisecond)), "date:2024-02-29T13:05:09.125000", "2024-02-29 13:05:09.125"})
	add(table.Column{Name: "timestamptz"},
		interopCell{table.TimestampTZ(at), "date:2024-02-29T13:05:09", "2024-02-29 13:05:09"},
		interopCell{table.TimestampTZ(at.In(tokyo)), "date:2024-02-29T22:05:09", "2024-02-29 22:05:09"})
	add(table.Column{Name: "bytes"},
		asText(table.Borrow(table.KindBytes, []byte{0, 255}), `\x00ff`),
		asText(table.Borrow(table.KindBytes, nil), `\x`))
	add(table.Column{Name: "uuid"},
		asText(table.Borrow(table.KindUUID, bytes.Repeat([]byte{0xab}, 16)), "abababab-abab-abab-abab-abababababab"),
		asText(table.Borrow(table.KindUUID, make([]byte, 16)), "00000000-0000-0000-0000-000000000000"))
	add(table.Column{Name: "json"},
		asText(table.Borrow(table.KindJSON, []byte(`{"a": [1, "<b>"]}`)), `{"a": [1, "<b>"]}`),
		asText(table.Borrow(table.KindJSON, []byte(`7`)), `7`))
	return sheet
}

func interopSheets() []interopSheet {
	oneColumn := func(name, legalName string, cells ...interopCell) interopSheet {
		sheet := interopSheet{name: name, legalName: legalName, columns: []table.Column{{Name: "=h & <b>", Kind: table.KindText}}}
		for _, cell := range cells {
			sheet.rows = append(sheet.rows, []interopCell{cell})
		}
		return sheet
	}
	var awkward, many []interopCell
	for _, s := range []string{
		"  padded  ", " ", "a\tb", "two\nlines", `<a href="x">R&D</a> &amp; ]]>`, "=2+5", "'quoted", "TRUE", "#N/A",
		"😀 日本語 עברית é", "bell\a escape\x1b", "carriage\rreturn", "_x0041_", "_x0041_x0042_", "_x005F_", "snake_x_case",
		strings.Repeat("w", 32767),
	} {
		awkward = append(awkward, interopText(s))
	}
	for i := range 5000 { // past the look-ahead, and more than one buffer
		many = append(many, interopText("row "+strconv.Itoa(i)))
	}
	return []interopSheet{
		interopKinds(),
		oneColumn("Text", "Text", awkward...),
		oneColumn("Many", "Many", many...),
		oneColumn("No rows", "No rows"),
		oneColumn(`O'Neil & "Søn" <😀>`, `O'Neil & "Søn" <😀>`, interopText("a")),
		oneColumn("'a/b[c]:d*?'", "_a_b_c__d___", interopText("b")),
		oneColumn("KINDS", "KINDS_2", interopText("c")),
		oneColumn("History", "History_2", interopText("d")),
		oneColumn(strings.Repeat("long ", 8), "long long long long long l", interopText("e")),
	}
}

// grid returns the header and the rows, with each cell as describe gives it.
func (s interopSheet) grid(describe func(interopCell) string) [][]string {
	grid := make([][]string, 1+len(s.rows))
	for _, column := range s.columns {
		grid[0] = append(grid[0], describe(interopText(column.Heading())))
	}
	for i, row := range s.rows {
		for _, cell := range row {
			grid[1+i] = append(grid[1+i], describe(cell))
		}
	}
	return grid
}

// writeInteropBook exports the sheets, and returns the file's path.
func writeInteropBook(t *testing.T, sheets []interopSheet, opts *decant.ExportOptions) string {
	t.Helper()
	var sources []table.Source
	for _, sheet := range sheets {
		sources = append(sources, table.Named(sheet.name, table.FromSeq(sheet.columns, func(yield func(table.Row, error) bool) {
			for _, cells := range sheet.rows {
				var row table.Row
				for _, cell := range cells {
					row = append(row, cell.value)
				}
				if !yield(row, nil) {
					return
				}
			}
		})))
	}
	var book bytes.Buffer
	if _, err := decant.Export(t.Context(), &book, decant.XLSX, table.Concat(sources...), opts); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "book.xlsx")
	if err := os.WriteFile(path, book.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
