package baseline_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/edit/internal/baseline"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/internal/testing/office"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/internal/testing/testenv"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const zone = "America/New_York"

// awkwardTable has a key of every kind that a spreadsheet could round, and in
// each column first its awkward values and then random ones.
const awkwardTable = `
CREATE TYPE mood AS ENUM ('sad', 'so, so', '007');
SELECT setseed(0.25);
CREATE TABLE awkward AS SELECT
	9007199254740000 + i * 1001 AS big_key, i / 7.0::float8 AS float_key, i / 7.0 AS decimal_key,
	timestamptz '2024-11-03 05:00Z' + i * interval '12.000001 s' AS instant_key, ' 0' || i AS text_key, date '1899-12-25' + i AS date_key,
	(ARRAY[true, false])[i % 3] AS flag,
	coalesce((ARRAY[0, -1, 999999999999999, 1000000000000000, -9223372036854775808, 123456789012])[i], (random() * 1e17 / 10 ^ (i % 17))::int8) AS whole,
	coalesce(('{0.1,NaN,Infinity,-Infinity,-0,3.4028235e38,1e-45,16777216}'::float4[])[i], (random() * 10 ^ (i % 30 - 15))::float4) AS single,
	coalesce(('{0.30000000000000004,NaN,-Infinity,-0,5e-324,2.2250738585072014e-308,1.7976931348623157e308,1e23,9007199254740993,0.9999999999999999,1e15,1e-5}'::float8[])[i],
		(random() - 0.5) * 10 ^ (i % 60 - 30)) AS double,
	coalesce((ARRAY[10 / 3.0, 'NaN', 'Infinity', 0.00, 999999999999999.9, -99.99999999999999999, 1e-400, 3e-308, 1e-30 / 7, 1e40, 1234567890123456.5, 1.500])[i],
		(i * 7919 % 1000 - 500) / 7.0 * 10::numeric ^ (i % 24 - 12)) AS free,
	coalesce((ARRAY[0, 9.5, 98765432109876543210.12, 1234567890123.45, 12345678901234.56, 'NaN'])[i], (random() * 10 ^ (i % 20))::numeric)::numeric(24, 2) AS fixed,
	(ARRAY['', ' ', '  padded  ', E'a\tb', E'two\nlines', E'crlf\r\nend\r\n', E'cr\ronly', E'\n', '00417', '1e5', '2024-01-02', '=2+5', '+1', '''quoted', 'TRUE', '#N/A',
		'<a href="x">R&D</a> &amp; ]]>', '😀 日本語 עברית é', E'bell\x07 escape\x1b', '_x0041_', 'snake_x_case', U&'no\00A0break\2028\FEFF', repeat('w', 32767)])[i] AS words,
	'ab'::char(5) AS padded, ('{"\\x", "\\x00ff"}'::bytea[])[i] AS bytes, md5(i::text)::uuid AS id,
	coalesce(('{0001-01-01 BC,1899-12-31,1900-01-01,1900-02-28,1900-03-01,9999-12-31,10000-01-01,infinity,-infinity}'::date[])[i], date '1950-01-01' + i * 97) AS day,
	coalesce(('{00:00,24:00,23:59:59.999999,23:59:59.9995,12:00:00.0005,00:00:00.001}'::time[])[i], time '00:00' + random() * interval '1 day') AS clock,
	coalesce(('{2024-01-01 00:00,1800-01-01 00:00,1899-12-31 23:59:59.9999,1900-01-01 00:00,1900-02-28 23:59:59.9999,9999-12-31 23:59:59.999999,infinity,2024-01-01 23:59:59.9995}'::timestamp[])[i],
		timestamp '1901-01-01' + random() * interval '2900000 days' / (1 + i % 2 * 50)) AS moment,
	coalesce(('{2024-11-03 05:30Z,2024-11-03 06:30Z,1900-01-01 02:00Z,1850-01-01 00:00Z,10000-01-01 04:00Z,-infinity,2024-07-01 04:00Z}'::timestamptz[])[i],
		timestamptz '2020-01-01Z' + random() * interval '3000 days') AS instant,
	(ARRAY[E'{"a":\r\n [1, "<b>"]}', '7', '"x"', 'null']::json[])[i] AS doc, ARRAY[i, NULL] AS list, (i * 1000.5)::money AS amount,
	i * interval '1 hour 0.5 s' AS span, (enum_range(NULL::mood))[i % 4] AS mood, timetz '08:30+09' AS zoned
FROM generate_series(1, 600) AS i;
ALTER TABLE awkward ADD PRIMARY KEY (big_key, float_key, decimal_key, instant_key, text_key, date_key),
	ADD shaded_flag bool GENERATED ALWAYS AS (flag) STORED, ADD shaded_moment timestamp GENERATED ALWAYS AS (moment) STORED,
	ADD shaded_clock time GENERATED ALWAYS AS (clock) STORED, ADD shaded_free numeric GENERATED ALWAYS AS (free) STORED`

func exportAwkward(t *testing.T) (conn *pgx.Conn, file string) {
	t.Helper()
	conn, file = pgtest.Connect(t), filepath.Join(t.TempDir(), "awkward.xlsx")
	if _, err := conn.Exec(t.Context(), awkwardTable); err != nil {
		t.Fatal(err)
	}
	var book bytes.Buffer
	if _, err := decant.Export(t.Context(), &book, decant.XLSX, edit.Source(conn, "awkward", &edit.SourceOptions{TimeZone: zone}), nil); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, book.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return conn, file
}

// eachRow calls f with the rows of a source's first set, after its headings.
func eachRow(t *testing.T, src table.Source, header func([]string), f func(table.Row)) {
	t.Helper()
	reader, err := src.Open(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	set, err := reader.NextSet()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range set.Columns {
		names = append(names, c.Name)
	}
	header(names)
	for row, err := reader.Next(); err != io.EOF; row, err = reader.Next() {
		if err != nil {
			t.Fatal(err)
		}
		f(row)
	}
}

// A checkedFile is a workbook whose cells were compared with its baseline.
type checkedFile struct {
	sheet     *baseline.Sheet
	baselines map[baseline.KeyHash][]baseline.Hash
	changes   []string
}

func checkFile(t *testing.T, name string) (f checkedFile) {
	t.Helper()
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	f.baselines = make(map[baseline.KeyHash][]baseline.Hash)
	var codec *baseline.Codec
	eachRow(t, xlsx.Read(file, &xlsx.ReadOptions{HeaderRow: 1}), func(header []string) {
		if f.sheet, err = baseline.Locate(header); err != nil {
			t.Fatal(err)
		}
		codec = baseline.NewCodec(f.sheet.Layout)
	}, func(row table.Row) {
		var was baseline.Row
		if err := codec.Decode(row[f.sheet.BaselineAt], &was); err != nil {
			t.Fatal(err)
		}
		f.baselines[was.Key] = was.Cells
		if codec.Key(row) != was.Key {
			f.changes = append(f.changes, fmt.Sprintf("row %d: the key", len(f.baselines)+1))
		}
		for i, c := range f.sheet.Columns {
			if codec.Hash(i, row[f.sheet.At[i]]) != was.Cells[i] {
				f.changes = append(f.changes, fmt.Sprintf("row %d: %s is %s %.50q", len(f.baselines)+1, c.Heading, row[i].Kind(), row[i]))
			}
		}
	})
	return f
}

func TestAFileThatWasOnlyOpenedAndSavedHasNoChanges(t *testing.T) {
	_, exported := exportAwkward(t)
	for program, resave := range map[string]func(t *testing.T, to string) string{
		"none": func(*testing.T, string) string { return exported },
		"excelize": func(t *testing.T, to string) string {
			book, err := excelize.OpenFile(exported)
			if err != nil {
				t.Fatal(err)
			}
			defer book.Close()
			// Setting a width makes it parse the sheet, and write it anew.
			if err := book.SetColWidth("awkward", "A", "A", 30); err != nil {
				t.Fatal(err)
			}
			if err := book.SaveAs(to); err != nil {
				t.Fatal(err)
			}
			return to
		},
		"openpyxl": func(t *testing.T, to string) string {
			const script = "import openpyxl, sys; openpyxl.load_workbook(sys.argv[1]).save(sys.argv[2])"
			if out, err := exec.CommandContext(t.Context(), testenv.Python(t, "openpyxl"), "-c", script, exported, to).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			return to
		},
		"LibreOffice": func(t *testing.T, _ string) string {
			return filepath.Join(office.Convert(t, "xlsx", exported), filepath.Base(exported))
		},
	} {
		t.Run(program, func(t *testing.T) {
			f := checkFile(t, resave(t, filepath.Join(t.TempDir(), "saved.xlsx")))
			if len(f.baselines) != 600 || len(f.changes) > 0 {
				t.Errorf("%d rows, with %d changes: %q", len(f.baselines), len(f.changes), f.changes[:min(len(f.changes), 20)])
			}
		})
	}
}

func TestTheTablesValuesMatchTheBaselineUntilTheyChange(t *testing.T) {
	conn, exported := exportAwkward(t)
	f := checkFile(t, exported)
	if _, err := conn.Exec(t.Context(), `UPDATE awkward SET double = double * (1 + 2e-14), fixed = fixed + 0.01, words = 'new', instant = instant + '1 ms' WHERE text_key = ' 0300'`); err != nil {
		t.Fatal(err)
	}
	codec := baseline.NewCodec(f.sheet.Layout)
	var changed []string
	current := pgrows.Snapshot(conn, []pgrows.Statement{{Table: "awkward"}}, &pgrows.SnapshotOptions{TimeZone: f.sheet.TimeZone})
	eachRow(t, current, func([]string) {}, func(row table.Row) {
		was, ok := f.baselines[codec.Key(row)]
		if !ok {
			t.Fatalf("no baseline has the key of %v", row[:6])
		}
		for i, c := range f.sheet.Columns {
			if codec.Hash(i, row[i]) != was[i] {
				changed = append(changed, c.Name)
			}
		}
	})
	if want := []string{"double", "fixed", "words", "instant"}; !slices.Equal(changed, want) {
		t.Errorf("changed: %q, want %q", changed, want)
	}
}
