package decant_test

import (
	"os"
	"testing"
)

func TestImportReadsTheValuesOfBanksAndOtherPrograms(t *testing.T) {
	create := importOptions{Create: true}
	var cases []importCase
	// Each file must give the same whether its table exists or is made for it.
	for _, c := range []importCase{
		{name: "another column's decimal point", types: "a numeric, b numeric", file: lines("a,b", `"1,204",7`, "8,45.10"), want: "(1204,7) (8,45.10)"},
		{name: "another column's decimal comma", types: "a numeric, b numeric", file: lines("a;b", "45,10;1.204 €"), want: "(45.10,1204)"},
		{name: "dashes for zeros", types: "a numeric, b numeric", file: lines("a;b", " $ -   ;5,-", " $ 2.50 ;6,50"), want: "(0,5) (2.50,6.50)"},
		{name: "a padded marker", types: "a numeric, b text", file: lines("a,b", " -   , - ", " 2.50 ,x"), opts: importOptions{Null: []string{"-"}}, want: `(," - ") (2.50,x)`},
		{name: "local currencies", types: "a numeric, b numeric, c numeric, d numeric", file: lines("a;b;c;d", "Rp 15.000;RM5.50;5,50 руб.;\u200eCHF 5.–"), want: "(15000,5.50,5.50,5)"},
		{name: "an offset after GMT", types: "a timestamptz", file: lines("a", "2025/03/14 3:04:05 PM GMT+1", "Fri Mar 14 2025 15:04:05 GMT-0500 (Eastern Standard Time)"),
			want: `("2025-03-14 14:04:05+00") ("2025-03-14 20:04:05+00")`},
		{name: "other languages", types: "a date, b boolean", file: lines("a,b", "14. März 2025,PRAWDA", "3. Okt. 2025,FAŁSZ"), want: "(2025-03-14,t) (2025-10-03,f)"},
		{name: "a month that a later one decides", types: "a date", file: lines("a", "3 listopada 2025", "3 prosinca 2025"), want: "(2025-10-03) (2025-12-03)"},
		{name: "a shortened barcode", types: "ean numeric", file: lines("ean", "4006381333931", "4.00638E+12"), want: "(4006380000000) (4006381333931)", warningParts: []string{`"ean"`, "digits are gone"}},
		{name: "percentages and a bare number", types: "vat numeric", file: lines("vat", "15%", "20", "7.5%"), want: "(0.075) (0.15) (20)", warningParts: []string{`"vat"`, "15%", "20"}},
		{name: "a quoted formula", types: "bin text, n bigint", file: lines("bin,n", `="00417",1`), want: `("=""00417""",1)`, warningParts: []string{`"bin"`, "formula"}},
		{name: "a Buddhist year", types: "day date", file: lines("day", "14/03/2568"), want: "(2568-03-14)", warningParts: []string{`"day"`, "2025"}},
	} {
		made := c
		made.name, made.opts.Create = c.name+", in a new table", true
		c.columns = c.types
		cases = append(cases, c, made)
	}
	workbook, err := os.ReadFile("format/xls/testdata/stock.xls")
	if err != nil {
		t.Fatal(err)
	}
	runImportCases(t, append(cases,
		importCase{name: "a serial among dates", file: lines("day", "2025-03-13", "45730", "2025-03-15"), opts: create, types: "day text",
			want: "(2025-03-13) (2025-03-15) (45730)", warningParts: []string{`"day"`, `"45730"`}},
		importCase{name: "an offset after GMT that the server reads", columns: "a timetz, b timestamptz[], c tstzrange",
			file: lines("a;b;c", `15:04 GMT+1;{2025-03-14 15:04 utc-2,2025-03-14 15:04 Etc/GMT+1};[2025-03-14 15:04 GMT+1,)`),
			want: `(15:04:00+01,"{""2025-03-14 17:04:00+00"",""2025-03-14 16:04:00+00""}","[""2025-03-14 14:04:00+00"",)")`},
		importCase{name: "an xls workbook", file: string(workbook), opts: create, types: "sku text, name text, qty bigint, price numeric, day date",
			want: "(B7,bolt,4,1.25,2025-03-14) (N2,écrou,12,0.5,2025-04-01) (W1,washer,300,1250.75,2025-04-23)"},
	))
}
