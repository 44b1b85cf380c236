package report_test

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/server/report"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

// workbookOf returns each sheet's name and cells, on a line.
func workbookOf(t *testing.T, r *report.Report, values url.Values) (*excelize.File, string) {
	t.Helper()
	var file bytes.Buffer
	if _, err := decant.Export(t.Context(), &file, decant.XLSX, bind(t, r, values).Source, &r.Options); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	var lines []string
	for _, name := range book.GetSheetList() {
		rows, _ := book.GetRows(name)
		lines = append(lines, fmt.Sprint(name, rows))
	}
	return book, strings.Join(lines, "\n")
}

func TestHeaderLinesLayOutTheWorkbook(t *testing.T) {
	db := database(t, pgtest.URL(t), "CREATE TABLE sales (region text, net numeric); INSERT INTO sales VALUES ('North', 1000), ('North', 2.5), ('South', 4)")
	book, got := workbookOf(t, load(t, db, `-- param: least numeric = 0
		-- heading: Monthly sales
		-- heading: net = Net (€)
		-- width: Summary!region = 30
		-- format: Summary!net = #,##0.00
		-- total: net
		-- sheet-per: Detail!region
		-- sheet: Summary
		SELECT region, sum(net) AS net FROM sales GROUP BY 1 ORDER BY 1;
		-- sheet: Detail
		SELECT * FROM sales WHERE net > @least ORDER BY 1, 2`), url.Values{"least": {"3"}})
	for _, want := range []string{"Summary[[Monthly sales]", "[region Net (€)] [North 1,002.50] [South 4.00] [Total 1,006.50]]", "[North 1000] [Total 1000]]", "[South 4] [Total 4]]"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
	if width, _ := book.GetColWidth("Summary", "A"); width < 30 || width > 31 {
		t.Errorf("the width is %v", width)
	}

	_, got = workbookOf(t, load(t, db, "-- title: Long\n-- truncate-cells: true\nSELECT repeat('x', 40000) AS x"), nil)
	if want := "Long[[x] [" + strings.Repeat("x", 32000); !strings.HasPrefix(got, want) || len(got) > 33000 {
		t.Errorf("got %.40s, of %d bytes", got, len(got))
	}
}

func TestSheetsShareASnapshotAndEarlierSettings(t *testing.T) {
	db := database(t, pgtest.URL(t), "CREATE TABLE t (n int)")
	const query = "SELECT count(*), current_setting('x.y') FROM t;\n"
	reader, err := bind(t, load(t, db, "SET x.y = 'kept';\n"+query+"-- sheet: B\n"+query), nil).Source.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for range 2 {
		if _, err := reader.NextSet(); err != nil {
			t.Fatal(err)
		}
		if row, err := reader.Next(); err != nil || row[0].Int() != 0 || string(row[1].Bytes()) != "kept" {
			t.Errorf("got %v, %v", row, err)
		}
		if _, err := db.Pool.Exec(t.Context(), "INSERT INTO t VALUES (1)"); err != nil {
			t.Fatal(err)
		}
	}
}

func brandedTemplate(t *testing.T) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	for _, err := range []error{
		book.SetSheetRow("Sheet1", "A1", &[]any{"Acme", "when"}),
		book.SetSheetRow("Sheet1", "A2", &[]any{"Region", "Net"}),
		book.SetSheetRow("Sheet1", "A3", &[]any{"sample", 1}),
		book.AddTable("Sheet1", &excelize.Table{Range: "A2:B3", Name: "Sales"}),
		book.SetDefinedName(&excelize.DefinedName{Name: "month", RefersTo: "Sheet1!$B$1"}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestATemplateIsFilledAndAMisfitIsRefusedAtLoad(t *testing.T) {
	db, template := database(t, pgtest.URL(t)), brandedTemplate(t)
	const rows = "SELECT 'North' AS region, 5 AS amount"
	for text, want := range map[string]string{
		"-- title: Any\n-- heading: amount = Net\n" + rows:                                                "Sheet1[[Acme when] [Region Net] [North 5]]",
		"-- heading: amount = Net\n-- sheet: Sales\n" + rows + ";\n-- sheet: Top\nSELECT 'July' AS month": "Sheet1[[Acme July] [Region Net] [North 5]]",
		rows:                       `r.sql:1: "amount"`,
		"-- sheet: Costs\n" + rows: `r.sql:1: "Costs"`,
		"-- heading: amount = Net\n-- sheet-per: region\n" + rows: "r.sql:1: sheet-per: template:",
	} {
		reports, err := report.Load(t.Context(), db, folder(map[string]string{"r.sql": "-- template: ./forms/brand.xlsx\n" + text, "forms/brand.xlsx": template}), "", ignore)
		got := fmt.Sprint(err)
		if err == nil {
			_, got = workbookOf(t, reports[0], nil)
		}
		for word := range strings.FieldsSeq(want) {
			if !strings.Contains(got, word) {
				t.Errorf("%q: no %s in %s", text, word, got)
			}
		}
	}
}
