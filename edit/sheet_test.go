package edit_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/pgrows"
	"github.com/decant-db/decant/table"
)

// A sheet is an exported workbook's first, in the hands of its user.
type sheet struct {
	headings []string
	rows     []table.Row
}

func export(t testing.TB, db pgrows.DB, opts *edit.SourceOptions) *sheet {
	t.Helper()
	var book bytes.Buffer
	_, err := decant.Export(t.Context(), &book, decant.XLSX, edit.Source(db, "t", opts), nil)
	must(t, err)
	reader, err := xlsx.Read(&book, nil).Open(t.Context())
	must(t, err)
	defer reader.Close()
	set, err := reader.NextSet()
	must(t, err)
	s := &sheet{}
	for _, c := range set.Columns {
		s.headings = append(s.headings, c.Name)
	}
	for row, err := reader.Next(); err != io.EOF; row, err = reader.Next() {
		must(t, err)
		row = slices.Clone(row)
		for i, v := range row {
			if v.Kind() == table.KindText || v.Kind() == table.KindDecimal {
				row[i] = table.Borrow(v.Kind(), bytes.Clone(v.Bytes()))
			}
		}
		s.rows = append(s.rows, row)
	}
	return s
}

// set types into the row with a number, as the sheet shows it, which may be a new one.
func (s *sheet) set(number int, heading, text string) {
	for len(s.rows) < number-1 {
		s.rows = append(s.rows, make(table.Row, len(s.headings)))
	}
	s.rows[number-2][slices.Index(s.headings, heading)] = table.Text(text)
}

func (s *sheet) copyRow(number int) { s.rows = append(s.rows, slices.Clone(s.rows[number-2])) }

func (s *sheet) removeColumn(heading string) {
	at := slices.IndexFunc(s.headings, func(h string) bool { return strings.HasPrefix(h, heading) })
	s.headings = slices.Delete(s.headings, at, at+1)
	for i, row := range s.rows {
		s.rows[i] = slices.Delete(row, at, at+1)
	}
}

func (s *sheet) save(t testing.TB, format decant.Format) io.Reader {
	t.Helper()
	var columns []table.Column
	for _, heading := range s.headings {
		columns = append(columns, table.Column{Name: heading, Kind: table.KindMixed})
	}
	var book bytes.Buffer
	_, err := decant.Export(t.Context(), &book, format, table.FromSeq(columns, func(yield func(table.Row, error) bool) {
		for i := 0; i < len(s.rows) && yield(s.rows[i], nil); i++ {
			continue
		}
	}), nil)
	must(t, err)
	return &book
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runSQL(t testing.TB, db pgrows.DB, sql string) {
	t.Helper()
	if _, err := db.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func textOf(t testing.TB, db pgrows.DB, sql string) string {
	t.Helper()
	rows, _ := db.Query(t.Context(), "SELECT coalesce(("+sql+")::text, '')", pgx.QueryExecModeSimpleProtocol)
	text, err := pgx.CollectExactlyOneRow(rows, pgx.RowTo[string])
	must(t, err)
	return text
}

func rowsOf(t testing.TB, db pgrows.DB, name string) string {
	t.Helper()
	return textOf(t, db, `SELECT string_agg((r.*)::text, ' ' ORDER BY (r.*)::text COLLATE "C") FROM `+name+` r`)
}
