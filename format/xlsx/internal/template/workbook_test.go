package template_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/table"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A workbook is the content of each part, by name.
type workbook map[string]string

func unzip(t testing.TB, data []byte) workbook {
	t.Helper()
	reader, w := must(zip.NewReader(bytes.NewReader(data), int64(len(data)))), workbook{}
	for _, file := range reader.File {
		if _, twice := w[file.Name]; twice {
			t.Errorf("there are two parts called %s", file.Name)
		}
		w[file.Name] = string(must(fs.ReadFile(reader, file.Name)))
	}
	return w
}

func (w workbook) zip() []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(w)) {
		must(must(archive.Create(name)).Write([]byte(w[name])))
	}
	must(0, archive.Close())
	return file.Bytes()
}

func tryFill(t testing.TB, template []byte, opts decant.ExportOptions, sources ...table.Source) (file []byte, summary decant.ExportSummary, err error) {
	if opts.Template, err = xlsx.ReadTemplate(bytes.NewReader(template)); err != nil {
		return nil, summary, err
	}
	var out bytes.Buffer
	summary, err = decant.Export(t.Context(), &out, decant.XLSX, table.Concat(sources...), &opts)
	return out.Bytes(), summary, err
}

// fill returns the filled template, which it has checked for faults.
func fill(t testing.TB, template []byte, sources ...table.Source) []byte {
	t.Helper()
	file, _, err := tryFill(t, template, decant.ExportOptions{}, sources...)
	check(t, err)
	for _, fault := range unzip(t, file).faults() {
		t.Error(fault)
	}
	return file
}

// expect checks that a part has each piece of XML, or lacks it if it starts with "!".
func (w workbook) expect(t testing.TB, part string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if text, absent := strings.CutPrefix(piece, "!"); strings.Contains(w[part], text) == absent || w[part] == "" {
			t.Errorf("%s does not match %s:\n%.3000s", part, piece, w[part])
		}
	}
}

// find returns the name of a part that has the text.
func (w workbook) find(text string) string {
	for name, content := range w {
		if strings.Contains(content, text) {
			return name
		}
	}
	return "a part with " + text
}

func (w workbook) root(part string) *etree.Element {
	doc := etree.NewDocument()
	must(0, doc.ReadFromString(w[part]))
	return doc.Root().NotNil()
}

var relationID = regexp.MustCompile(` (?:r|relationships):(?:id|embed)=("\w+")`)

// faults lists what would have Excel repair the workbook, though the schema allows it.
func (w workbook) faults() (faults []string) {
	faultf := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for _, e := range w.root("[Content_Types].xml").SelectElements("Override") {
		if name := e.SelectAttrValue("PartName", ""); w[name[1:]] == "" {
			faultf("%s has a type and does not exist", name)
		}
	}
	for name := range w {
		if strings.Contains(name, "calcChain") {
			faultf("%s is out of date", name)
		}
		if !strings.HasSuffix(name, ".rels") {
			for _, id := range relationID.FindAllStringSubmatch(w[name], -1) {
				if !strings.Contains(w[path.Join(path.Dir(name), "_rels", path.Base(name)+".rels")], id[1]) {
					faultf("%s: the relationship %s leads nowhere", name, id[1])
				}
			}
			if strings.HasPrefix(name, "xl/worksheets/") {
				w.checkSheet(name, faultf)
			}
			continue
		}
		for _, target := range w.targets(name) {
			if w[target] == "" {
				faultf("%s leads to %s, which does not exist", name, target)
			}
		}
	}
	return faults
}

// targets returns the parts that a part of relationships leads to.
func (w workbook) targets(rels string) (names []string) {
	for _, e := range w.root(rels).ChildElements() {
		if target := e.SelectAttrValue("Target", ""); path.IsAbs(target) {
			names = append(names, target[1:])
		} else if e.SelectAttrValue("TargetMode", "") != "External" {
			names = append(names, path.Join(path.Dir(rels), "..", target))
		}
	}
	return names
}

func corners(ref string) (left, top, right, bottom int) {
	from, to, isRange := strings.Cut(ref, ":")
	if !isRange {
		to = from
	}
	left, top, _ = excelize.CellNameToCoordinates(from)
	right, bottom, _ = excelize.CellNameToCoordinates(to)
	return left, top, right, bottom
}

func (w workbook) checkSheet(name string, faultf func(string, ...any)) {
	root, rels := w.root(name), "xl/worksheets/_rels/"+path.Base(name)+".rels"
	shared, styles := w.root("xl/sharedStrings.xml").SelectElements("si"), len(w.root("xl/styles.xml").FindElements("cellXfs/xf"))
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }

	texts, lastRow := map[string]string{}, 0
	for _, row := range root.SelectElement("sheetData").ChildElements() {
		previous, lastColumn := lastRow, 0
		if lastRow = number(row.SelectAttrValue("r", "")); lastRow <= previous {
			faultf("%s: row %d follows row %d", name, lastRow, previous)
		}
		for _, c := range row.ChildElements() {
			ref := c.SelectAttrValue("r", "")
			column, inRow, _, _ := corners(ref)
			if inRow != lastRow || column <= lastColumn || number(c.SelectAttrValue("s", "0")) >= styles {
				faultf("%s: the cell %s is out of place, or has no such style", name, ref)
			}
			lastColumn = column
			text := c.SelectElement("is")
			if c.SelectAttrValue("t", "") == "s" {
				text = shared[number(c.SelectElement("v").Text())]
			}
			if text != nil {
				texts[ref] = text.SelectElement("t").NotNil().Text()
			}
		}
	}

	for _, part := range w.targets(rels) {
		if !strings.HasPrefix(part, "xl/tables/") {
			continue
		}
		t := w.root(part)
		left, top, right, bottom := corners(t.SelectAttrValue("ref", ""))
		lastData := bottom - number(t.SelectAttrValue("totalsRowCount", "0"))
		columns := t.FindElements("tableColumns/tableColumn")
		if lastData <= top || len(columns) != right-left+1 {
			faultf("%s has no data row, or is not as wide as its columns", part)
		}
		if filter := t.SelectElement("autoFilter"); filter != nil {
			if _, _, _, end := corners(filter.SelectAttrValue("ref", "")); end != lastData {
				faultf("%s: the filter ends at row %d, and the data at %d", part, end, lastData)
			}
		}
		if e := root.SelectElement("dimension"); e != nil {
			if _, _, _, end := corners(e.SelectAttrValue("ref", "")); end < bottom {
				faultf("%s: the dimension ends at row %d, within a table", name, end)
			}
		}
		for i, column := range columns {
			if heading := texts[must(excelize.CoordinatesToCellName(left+i, top))]; heading != column.SelectAttrValue("name", "") {
				faultf("%s: column %d is headed %q", part, i+1, heading)
			}
		}
	}
	if list := root.FindElement("hyperlinks"); list != nil && len(list.ChildElements()) == 0 {
		faultf("%s has an empty list of links", name)
	}
}

func TestTheChecksFindPlantedFaults(t *testing.T) {
	good := fill(t, plainTemplate(t, nil), rows(3))
	for _, plant := range [][3]string{
		{firstSheet, `<row r="3"`, `<row r="2"`},
		{firstSheet, `r="B3"`, `r="A3"`},
		{firstSheet, `r="B3" s="0"`, `r="B3" s="99"`},
		{firstSheet, `<sheetViews>`, `<dimension ref="A1:B3"/><sheetViews>`},
		{firstSheet, `id="rId1"`, `id="rId9"`},
		{firstTable, `name="Qty"`, `name="Other"`},
		{firstTable, `ref="A1:B4"`, `ref="A1:C4"`},
		{firstTable, `<autoFilter ref="A1:B4"`, `<autoFilter ref="A1:B3"`},
		{"xl/_rels/workbook.xml.rels", `styles.xml`, `calcChain.xml`},
		{"[Content_Types].xml", `styles.xml`, `calcChain.xml`},
	} {
		w := unzip(t, good)
		if w[plant[0]] = strings.Replace(w[plant[0]], plant[1], plant[2], 1); len(w.faults()) == 0 {
			t.Errorf("%s was not noticed", plant[2])
		}
	}
}
