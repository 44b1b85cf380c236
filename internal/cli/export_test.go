package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestExportScripts(t *testing.T) { runScripts(t, "export") }

// decantIn returns the command, to be run in dir.
func decantIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "decant", args...)
	cmd.Dir = dir
	return cmd
}

func workbookFrom(t *testing.T, cmd *exec.Cmd, name string) *excelize.File {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	workbook, err := excelize.OpenFile(filepath.Join(cmd.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { workbook.Close() })
	return workbook
}

func TestSeveralSourcesMakeSheetsInTheOrderGiven(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "margins.sql"), []byte("SELECT 0.256 AS margin"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"export", "-d", pgtest.URL(t), "-o", "out.xlsx", "--table", "pg_am", "-c", "SELECT 1", "-f", "margins.sql", "--column-format", "margin=0.0%", "--column-width", "margin=30"}

	workbook := workbookFrom(t, decantIn(t, dir, args...), "out.xlsx")
	margin, _ := workbook.GetCellValue("margins", "A2")
	width, _ := workbook.GetColWidth("margins", "A")
	if sheets := workbook.GetSheetList(); !slices.Equal(sheets, []string{"pg_am", "Sheet2", "margins"}) || margin != "25.6%" || width != 30 {
		t.Errorf("got the sheets %q, and the margin %q at a width of %v", sheets, margin, width)
	}

	workbook = workbookFrom(t, decantIn(t, dir, append(args, "--sheet", "A", "--sheet", "B", "--sheet", "C")...), "out.xlsx")
	if sheets := workbook.GetSheetList(); !slices.Equal(sheets, []string{"A", "B", "C"}) {
		t.Errorf("got the sheets %q", sheets)
	}
}

func TestDemoWritesOrdersFromNothing(t *testing.T) {
	rows, err := workbookFrom(t, decantIn(t, t.TempDir(), "demo", "--rows", "25"), "orders.xlsx").GetRows("Orders")
	if err != nil || len(rows) != 26 || rows[25][0] != "25" {
		t.Errorf("got %q, %v", rows, err)
	}
}
