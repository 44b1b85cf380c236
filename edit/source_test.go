package edit_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/edit/internal/baseline"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
	"github.com/decant-db/decant/table"
)

const sourceSchema = `
CREATE TYPE state AS ENUM ('draft', 'on sale');
CREATE TABLE categories (code text PRIMARY KEY, name text);
INSERT INTO categories VALUES ('007', 'Spies'), ('a,b', 'Commas');
CREATE TABLE makers AS SELECT generate_series(1, 1001) AS id;
ALTER TABLE makers ADD PRIMARY KEY (id);
CREATE TABLE goods (
	id int PRIMARY KEY, sku text UNIQUE, category text REFERENCES categories, maker int REFERENCES makers, state state, sold bool,
	price numeric(8,2), gross numeric GENERATED ALWAYS AS (price * 1.2) STORED, parent int);
INSERT INTO goods VALUES (2, NULL, '007', 1, 'draft', true, 9.5, DEFAULT, 1), (1, '00417', '007', 2, NULL, NULL, 1, DEFAULT, 1);
CREATE VIEW named AS SELECT g.id, g.price, c.name FROM goods g JOIN categories c ON c.code = g.category;
CREATE VIEW priced AS SELECT id, price, price * 2 AS twice FROM goods;
CREATE TABLE heap (n int);
CREATE TABLE parts (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (20)`

func connectToGoods(t *testing.T) *pgx.Conn {
	t.Helper()
	conn := pgtest.Connect(t)
	if _, err := conn.Exec(t.Context(), sourceSchema); err != nil {
		t.Fatal(err)
	}
	return conn
}

func openExported(t *testing.T, src table.Source) *excelize.File {
	t.Helper()
	var out bytes.Buffer
	if _, err := decant.Export(t.Context(), &out, decant.XLSX, src, nil); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	return book
}

// describeEmptyRows says how each column of a sheet treats what is typed below the data.
func describeEmptyRows(t *testing.T, book *excelize.File, sheet string) (columns []string) {
	t.Helper()
	rows, err1 := book.GetRows(sheet)
	validations, err2 := book.GetDataValidations(sheet)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	for i, heading := range rows[0] {
		letter, _ := excelize.ColumnNumberToName(i + 1)
		id, _ := book.GetColStyle(sheet, letter)
		style, _ := book.GetStyle(id)
		words := strings.Fields(heading)[:1]
		if style.NumFmt == 49 {
			words = append(words, "text")
		}
		if len(style.Fill.Color) > 0 {
			words = append(words, "shaded")
		}
		if visible, _ := book.GetColVisible(sheet, letter); !visible {
			words = append(words, "hidden")
		}
		for _, v := range validations {
			if v.Sqref == letter+"2:"+letter+"1048576" {
				words = append(words, v.Formula1)
			}
		}
		columns = append(columns, strings.Join(words, " "))
	}
	return columns
}

func TestTheWorkbookShowsWhatCanBeTypedWhere(t *testing.T) {
	conn := connectToGoods(t)
	book := openExported(t, edit.Source(conn, "goods", nil))
	want := []string{
		"id", "sku text", "category text 'Lists'!$A$2:$A$3", "maker", `state text "draft,on sale"`, `sold "TRUE,FALSE"`, "price", "gross shaded", "parent",
		`decant_action text "delete"`, "decant_baseline text shaded hidden",
	}
	if got := describeEmptyRows(t, book, "goods"); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	lists, _ := book.GetRows("Lists")
	visible, _ := book.GetSheetVisible("Lists")
	if sheets := book.GetSheetList(); fmt.Sprint(sheets, lists, visible) != "[goods How to edit Lists] [[Choices] [007] [a,b]] false" {
		t.Errorf("the sheets are %q, and the lists %q", sheets, lists)
	}
	if first, _ := book.GetCellValue("goods", "B2"); first != "00417" {
		t.Errorf("the first row has the sku %q", first)
	}
	if names := book.GetDefinedName(); names[0].RefersTo != "'goods'!$A$1:$K$3" {
		t.Errorf("the filter leaves out the baseline: %+v", names)
	}

	blank := openExported(t, edit.Blank(conn, "goods", &edit.SourceOptions{SQL: "SELECT sku AS code, sold, gross, 1 AS one FROM goods WHERE id > $1;", Args: []any{0}}))
	rows, _ := blank.GetRows("goods")
	if got := describeEmptyRows(t, blank, "goods"); len(rows) != 1 || !slices.Equal(got, []string{"sku text", `sold "TRUE,FALSE"`}) {
		t.Errorf("the blank workbook has %d rows, and the columns %q", len(rows), got)
	}
}

func TestTheBaselineNamesTheColumnBehindEachHeading(t *testing.T) {
	conn := connectToGoods(t)
	for _, c := range []struct {
		table string
		opts  edit.SourceOptions
		want  string
	}{
		{"goods", edit.SourceOptions{
			SQL:  "SELECT g.id AS no, c.name, g.price, g.price * 2 AS twice, g.gross FROM goods g JOIN categories c ON c.code = g.category WHERE g.id > @least",
			Args: []any{pgx.NamedArgs{"least": 0}}, Headings: map[string]string{"price": "Net price"}, TimeZone: "Asia/Tokyo",
		}, "public goods Asia/Tokyo [no=id key name= read-only Net price=price twice= read-only gross=gross read-only]"},
		{"priced", edit.SourceOptions{Key: []string{"id"}, TimeZone: "UTC"}, "public priced UTC [id=id key price=price twice=twice read-only]"},
		{"parts", edit.SourceOptions{SQL: "WITH p AS MATERIALIZED (TABLE parts) SELECT * FROM p", TimeZone: "UTC"}, "public parts UTC [id=id key n=n]"},
	} {
		rows, _ := openExported(t, edit.Source(conn, c.table, &c.opts)).GetRows(c.table)
		sheet, err := baseline.Locate(rows[0])
		if err != nil {
			t.Fatal(err)
		}
		var words []string
		for _, column := range sheet.Columns {
			words = append(words, column.Heading+"="+column.Name)
			if column.Key {
				words = append(words, "key")
			}
			if column.ReadOnly {
				words = append(words, "read-only")
			}
		}
		if got := fmt.Sprint(sheet.Schema, " ", sheet.Table, " ", sheet.TimeZone, " ", words); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestWhatCouldNotBeAppliedIsNotExported(t *testing.T) {
	conn := connectToGoods(t)
	for _, c := range []struct{ table, key, sql, want string }{
		{"goods", "", "SELECT g.id, p.price FROM goods g JOIN goods p ON p.id = g.parent", "reads goods twice"},
		{"goods", "", "WITH g AS (TABLE goods) SELECT a.id, b.price FROM g a JOIN g b ON b.id = a.parent", "reads goods twice"},
		{"priced", "id", "SELECT a.id, b.price FROM priced a JOIN priced b ON b.id = a.id + 1", "reads priced twice"},
		{"parts", "", "SELECT a.id, b.n FROM parts a, parts b WHERE a.id = 1 AND b.id = 11", "reads parts twice"},
		{"goods", "", "SELECT g.id, g.price FROM goods g, categories", `more than one row has the key id = "`},
		{"priced", "twice", "SELECT twice, price FROM priced, categories", "more than one row"},
		{"goods", "", "SELECT id, id AS again, price FROM goods", "goods.id twice"},
		{"goods", "", "SELECT id::int8, price FROM goods", `lacks "id"`},
		{"goods", "", "SELECT id, sku AS name, c.name FROM goods JOIN categories c ON code = category", `two columns are headed "name"`},
		{"goods", "", "SELECT id, price AS decant_action FROM goods", "cannot be headed"},
		{"goods", "sku", "", `"sku" is NULL`},
		{"goods", "price", "", "no unique index"},
		{"goods", "Id", "", `names "Id"`},
		{"heap", "", "", "no primary key or unique index"},
		{"named", "", "", "no primary key"},
		{"named", "id", "", "nothing could be edited"},
		{"goods_pkey", "", "", "not a table"},
	} {
		_, err := decant.Export(t.Context(), io.Discard, decant.XLSX, edit.Source(conn, c.table, &edit.SourceOptions{SQL: c.sql, Key: strings.Fields(c.key)}), nil)
		if !errors.Is(err, decant.ErrOption) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}

	for _, opts := range []decant.ExportOptions{
		{NoHeader: true}, {Title: "T"}, {TruncateCells: true}, {SheetPer: []string{"id"}},
		{Columns: map[string]table.Hints{"price": {Total: table.TotalSum}}}, {Columns: map[string]table.Hints{"price": {Title: "Net"}}},
	} {
		if _, err := decant.Export(t.Context(), io.Discard, decant.XLSX, edit.Source(conn, "goods", nil), &opts); !errors.Is(err, decant.ErrOption) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	if _, err := decant.Export(t.Context(), io.Discard, decant.CSV, edit.Source(conn, "goods", nil), nil); !errors.Is(err, decant.ErrOption) {
		t.Errorf("as CSV: %v", err)
	}
	if _, err := decant.Export(t.Context(), io.Discard, decant.XLSX, edit.Source(conn, "absent", nil), nil); !errors.Is(err, decant.ErrNoTable) {
		t.Errorf("with no table: %v", err)
	}
}

func TestListsHoldOnlyWhatTheRoleMayRead(t *testing.T) {
	conn := connectToGoods(t)
	tx, err := conn.Begin(t.Context()) // a role belongs to the whole server, so it is rolled back
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback(t.Context())
	if _, err := tx.Exec(t.Context(), "CREATE ROLE goods_clerk; GRANT SELECT (id, category) ON goods TO goods_clerk; SET LOCAL ROLE goods_clerk"); err != nil {
		t.Fatal(err)
	}
	book := openExported(t, edit.Source(tx, "goods", &edit.SourceOptions{SQL: "SELECT id, category FROM goods"}))
	if got := describeEmptyRows(t, book, "goods"); got[1] != "category text" {
		t.Errorf("the columns are %q", got)
	}
}

func TestASourceDoesNotAllocateForEachRow(t *testing.T) {
	conn := pgtest.Connect(t)
	if _, err := conn.Exec(t.Context(), `CREATE TABLE wide AS
		SELECT now() + i * interval '1 us' AS id, i, E'a\r\n' || i AS words, i / 7.0 AS free, i / 7.0::float8 AS double, now() AS at, i % 2 = 0 AS flag FROM generate_series(1, 8000) i;
		ALTER TABLE wide ADD PRIMARY KEY (id)`); err != nil {
		t.Fatal(err)
	}
	export := func(rows int) func() {
		return func() {
			src := edit.Source(conn, "wide", &edit.SourceOptions{SQL: "SELECT * FROM wide WHERE i <= $1", Args: []any{rows}})
			if summary, err := decant.Export(t.Context(), io.Discard, decant.XLSX, src, nil); err != nil || summary.Rows != int64(rows) {
				t.Fatalf("%+v, %v", summary, err)
			}
		}
	}
	pooltest.FlatAllocs(t, 60, export(2000), export(8000))
}
