package decant_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/office"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

func exportWorkbook(t *testing.T, src table.Source, opts *decant.ExportOptions) (*excelize.File, []byte) {
	t.Helper()
	var out bytes.Buffer
	if summary, err := decant.Export(t.Context(), &out, decant.XLSX, src, opts); err != nil || len(summary.Warnings()) > 0 {
		t.Fatal(err, summary.Warnings())
	}
	book, err := excelize.OpenReader(bytes.NewReader(out.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	return book, out.Bytes()
}

// withoutSavedResults returns a file of the workbook whose formulas must be calculated.
func withoutSavedResults(t *testing.T, workbook []byte) string {
	t.Helper()
	from, err := zip.NewReader(bytes.NewReader(workbook), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	to, result := zip.NewWriter(&out), regexp.MustCompile(`</f><v>[^<]*</v>`)
	for _, entry := range from.File {
		content, err1 := fs.ReadFile(from, entry.Name)
		part, err2 := to.Create(entry.Name)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		_, _ = part.Write(result.ReplaceAll(content, []byte("</f>")))
	}
	name := filepath.Join(t.TempDir(), "report.xlsx")
	if err := errors.Join(to.Close(), os.WriteFile(name, out.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestSavedAndRecalculatedTotalsAreThoseOfPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	if _, err := conn.Exec(t.Context(), `SELECT setseed(0.5); CREATE TABLE sales AS SELECT
		(ARRAY['North', 'O''Neil & Søn', NULL])[1 + i % 3] AS region, ((random() - 0.3) * 1e6)::numeric(12,2) AS net, nullif(i % 7, 0) AS "units [#]", random() AS share,
		date '2024-01-01' + i AS "last day", (ARRAY[' ', 'x'])[i % 5] AS note, (random() * 200 - 50)::numeric::money AS fee, i * interval '1 min 1.5 s' AS took
		FROM generate_series(1, 3300) i`); err != nil {
		t.Fatal(err)
	}
	saved, content := exportWorkbook(t, pgrows.Query(conn, "SELECT * FROM sales ORDER BY region"), &decant.ExportOptions{
		Title: "Sales", SheetPer: []string{"region"},
		Columns: map[string]table.Hints{
			"net": {Total: table.TotalSum}, "units [#]": {Total: table.TotalAverage}, "share": {Total: table.TotalMin}, "last day": {Total: table.TotalMax},
			"note": {Total: table.TotalCount}, "fee": {Total: table.TotalSum}, "took": {Total: table.TotalSum},
		},
	})
	recalculated, err := excelize.OpenFile(filepath.Join(office.Convert(t, "xlsx", withoutSavedResults(t, content)), "report.xlsx"))
	if err != nil {
		t.Fatal(err)
	}
	defer recalculated.Close()

	type totals struct {
		Sheet  string
		Totals []float64
	}
	groups, err := pgrows.Collect[totals](t.Context(), conn, `SELECT coalesce(region, '(blank)') AS sheet, ARRAY[sum(net), avg("units [#]"), min(share),
		max("last day") - '1899-12-30', count(note), sum(fee)::numeric, extract(epoch FROM sum(took)) / 86400]::float8[] AS totals FROM sales GROUP BY region`)
	if err != nil || len(groups) != 3 {
		t.Fatal(groups, err)
	}
	for _, group := range groups {
		for name, book := range map[string]*excelize.File{"saved": saved, "recalculated": recalculated} {
			for i, want := range group.Totals {
				// Below the title, a gap, the header and 1,100 rows.
				text, _ := book.GetCellValue(group.Sheet, string(rune('B'+i))+"1104", excelize.Options{RawCellValue: true})
				got, err := strconv.ParseFloat(text, 64)
				const took = 6 // whose cells are fractions of a day, and so inexact
				if exact := name == "saved" && i != took; err != nil || exact && got != want || math.Abs(got-want) > 1e-14*math.Abs(want) {
					t.Errorf("%s, total %d on %q: got %q, want %v", name, i+1, group.Sheet, text, want)
				}
			}
		}
	}
}

func TestSheetPerStartsASheetForEachGroup(t *testing.T) {
	conn := pgtest.Connect(t)
	groups := func(name, values string) table.Source {
		return table.Named(name, pgrows.Query(conn, "SELECT unnest("+values+") AS g"))
	}
	for _, c := range []struct {
		src  table.Source
		by   string
		want string
	}{
		{groups("S", "ARRAY['', 'a', 'a', 'A', 'b/c', NULL]"), "g", "(blank):0 a:2 A_2:1 b_c:1 (blank)_2:0"},
		{groups("S", "ARRAY[1.0, 1.00, 10]"), "g", "1.0:2 10:1"},
		{groups("S", "ARRAY[false, true]"), "g", "false:1 true:1"},
		{table.Concat(groups("None", "'{}'::int[]"), groups("Kept", "ARRAY[1, 2]")), "none!g", "None:0 Kept:2"},
		{table.Concat(groups("In", "ARRAY[1, 2]"), groups("Out", "ARRAY[1]")), "g", "1:1 2:1 Out 1:1"},
	} {
		book, _ := exportWorkbook(t, c.src, &decant.ExportOptions{SheetPer: []string{c.by}})
		var got []string
		for _, sheet := range book.GetSheetList() {
			rows, _ := book.GetRows(sheet) // less any that are blank at the end
			got = append(got, fmt.Sprint(sheet, ":", len(rows)-1))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %q, want %s", got, c.want)
		}
	}
	_, err := decant.Export(t.Context(), io.Discard, decant.XLSX, groups("S", "ARRAY[1, 2, 1]"), &decant.ExportOptions{SheetPer: []string{"g"}})
	if !errors.Is(err, decant.ErrOption) || !strings.Contains(err.Error(), `ORDER BY "g"`) {
		t.Errorf("rows that are not grouped: %v", err)
	}
}

func TestAHintForOneSheetWinsOverThatForAll(t *testing.T) {
	net := table.FromSeq([]table.Column{{Name: "net", Kind: table.KindInt}, {Name: "Wow!net"}}, func(func(table.Row, error) bool) {})
	book, _ := exportWorkbook(t, table.Concat(table.Named("Bob's sums", net), table.Named("Detail", net), net), &decant.ExportOptions{
		Columns: map[string]table.Hints{"net": {Title: "All"}, "'bob''s sums'!net": {Title: "Bob's"}, "Sheet3!net": {Title: "Third"}, "Wow!net": {Title: "W"}},
	})
	var got []string
	for _, sheet := range book.GetSheetList() {
		rows, _ := book.GetRows(sheet)
		got = append(got, rows[0]...)
	}
	if want := []string{"Bob's", "W", "All", "W", "Third", "W"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
