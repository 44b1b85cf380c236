package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
	"github.com/decant-db/decant/internal/testing/testenv"
	"github.com/decant-db/decant/table"
)

func TestEveryWorkbookInTheCorpusGivesItsExpectedCells(t *testing.T) {
	files, _ := filepath.Glob(testenv.Corpus(t, "xlsx", "*.expected.json"))
	if len(files) == 0 {
		t.Fatal("the corpus has no workbooks")
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".expected.json")
		t.Run(filepath.Base(name), func(t *testing.T) {
			var expected struct {
				Sheet string
				Rows  [][]any
			}
			if err := json.Unmarshal(mustRead(t, file), &expected); err != nil {
				t.Fatal(err)
			}
			want := map[string]any{}
			for i, row := range expected.Rows {
				for j, cell := range row {
					if f, ok := cell.(float64); ok {
						cell, _ = strconv.ParseFloat(fmt.Sprintf("%.15g", f), 64)
					}
					if cell != nil {
						want[grid.CellName(int64(i+1), j)] = cell
					}
				}
			}
			if filepath.Base(name) == "excel_mac_leap_1900" {
				// The corpus has 28 February for the 29th that never was. Here it is a fault.
				want["A5"] = 60.3333333333333
			}
			got := corpusCells(t, mustRead(t, name+".xlsx"), expected.Sheet)
			for ref, cell := range want {
				if got[ref] != cell {
					t.Errorf("%s is %#v, want %#v", ref, got[ref], cell)
				}
			}
			if len(got) != len(want) {
				t.Errorf("got %d cells, want %d", len(got), len(want))
			}
		})
	}
}

func mustRead(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// corpusCells returns the cells that are not empty, as the corpus spells them.
func corpusCells(t *testing.T, file []byte, sheet string) map[string]any {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	book, err := Open(archive)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := book.Rows(book.Sheets[slices.IndexFunc(book.Sheets, func(s Sheet) bool { return s.Name == sheet })], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for cells := map[string]any{}; ; {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return cells
		} else if err != nil {
			t.Fatal(err)
		}
		for i, value := range row.Cells {
			var cell any = value.String()
			switch value.Kind() {
			case table.KindBool:
				cell = value.Bool()
			case table.KindDecimal:
				cell, _ = strconv.ParseFloat(value.String(), 64)
			case table.KindTimestamp:
				cell = strings.TrimSuffix(strings.TrimSuffix(value.Time().Format("2006-01-02T15:04:05.000"), ".000"), "T00:00:00")
			}
			if cell != "" {
				cells[grid.CellName(row.Number, i)] = cell
			}
		}
	}
}

func TestAPartOverItsLimitIsRefusedUnread(t *testing.T) {
	file := &zip.File{FileHeader: zip.FileHeader{UncompressedSize64: MaxPartBytes + 1}}
	book := &Book{parts: map[string]*zip.File{"s": file}}
	if _, err := book.Rows(Sheet{part: "s"}, nil); err == nil || !strings.Contains(err.Error(), "over the limit of 16384 MiB") {
		t.Fatalf("got %v", err)
	}
}

func describeRows(r io.Reader) (string, error) {
	book := &Book{styles: []*grid.NumberFormat{
		grid.ParseNumberFormat("00000"), grid.BuiltInFormat(14), grid.BuiltInFormat(21), grid.BuiltInFormat(22), grid.BuiltInFormat(46),
	}}
	_ = book.shared.Add([]byte("shared"))
	rows := &Rows{book: book, part: &part{Scanner: xmlscan.New(r), close: func() {}}}
	for out := []byte(nil); ; {
		row, err := rows.Next()
		if err != nil {
			return string(out), err
		}
		for i, value := range row.Cells {
			if !value.IsNull() {
				out = fmt.Appendf(out, "%s %s %q\n", grid.CellName(row.Number, i), value.Kind(), value)
			}
		}
	}
}

func FuzzTheShortCutAgreesWithTheTokens(f *testing.F) {
	for _, seed := range []string{
		`<c r="A1"><v>1.50</v></c><c r="b1" s="1" t="n"><v>45352.5</v></c><c r="D1" s="4"><v>-1e3</v></c>`,
		`<c r="A1" t="s"><v>0</v></c><c r="B1" t="b"><v>1</v></c><c r="C1" s="2"/><c><v>2</v></c><c r="F1" t="s"><v></v></c>`,
		`<c r="A1" t="inlineStr"><is><t xml:space="preserve"> a&amp;_x000D_` + "\r\n" + `</t></is></c>`,
		`<c r="A1" t="d"><v>2024-01-01T10:00Z</v></c><c r="B1" t="e"><f>SUM(A1)</f><v>#N/A</v></c>`,
		`<c r="A0"><v>1</v></c>`, `<c r="ZZZ1"/>`, `<c r=""/>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cells string) {
		text := `<worksheet><sheetData><row>` + cells + `</row></sheetData></worksheet>`
		// A second space keeps a cell from the short cut. In CDATA it would be text.
		spaced := strings.ReplaceAll(text, `<c r="`, `<c  r="`)
		if strings.Contains(cells, "CDATA") {
			spaced = text
		}
		got, err := describeRows(strings.NewReader(text))
		want, wantErr := describeRows(iotest.OneByteReader(strings.NewReader(spaced)))
		if got != want || errors.Is(err, io.EOF) != errors.Is(wantErr, io.EOF) {
			t.Fatalf("got %q and %v, want %q and %v", got, err, want, wantErr)
		}
	})
}
