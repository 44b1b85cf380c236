package edit_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/edit"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

func matchTo(columns ...string) func(*edit.Sample) ([]string, error) {
	return func(*edit.Sample) ([]string, error) { return columns, nil }
}

func TestAFileWithNoBaselineOnlyAddsRowsAndCanBeUndone(t *testing.T) {
	conn := pgtest.Connect(t)
	runSQL(t, conn, products)
	for _, c := range []struct {
		file    string
		columns []string
		want    string
	}{
		{"Item;Note;Net\nd;x;2,50\n;y;\ne;;\n", []string{"sku", "", "price"}, "2 insert Item:>d Net:>2.50 | 4 insert Item:>e | inserts_again"},
		{"id,sku,price\n1,a,7\n2,b,2\n", []string{"id", "sku", "price"}, "2 insert exists sku:>a price:>7.00"},
		{"sku,price\nd,free\na,1\ne,1,2\n", []string{"sku", "price"}, "line 2 wrong_type | line 3 unique_constraint | line 4 too_many_fields"},
	} {
		plan, err := edit.NewPlan(t.Context(), conn, "t", strings.NewReader(c.file), &edit.Options{Key: []string{"id"}, Match: matchTo(c.columns...)})
		must(t, err)
		if got := describe(plan); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s, want %s", c.file, got, c.want)
		}
	}

	var undo bytes.Buffer
	var sample string
	_, err := edit.Apply(t.Context(), conn, "t", strings.NewReader("Item,Net\nd,\ne,4\n"), &edit.Options{
		Key: []string{"id"}, Undo: &undo,
		Match: func(s *edit.Sample) ([]string, error) {
			sample = fmt.Sprint(s.Headings, s.Values)
			return []string{"sku", "price"}, nil
		},
	})
	must(t, err)
	if got := textOf(t, conn, "SELECT string_agg(sku || price, ' ' ORDER BY sku) FROM t WHERE id > 3"); got != "d1.00 e4.00" || sample != "[Item Net] [[d e] [4]]" {
		t.Errorf("the new rows are %s, and the sample was %s", got, sample)
	}
	_, err = edit.Apply(t.Context(), conn, "t", &undo, &edit.Options{AllowDelete: true})
	if got := rowsOf(t, conn, "t"); err != nil || got != untouched {
		t.Errorf("the undo left %s, %v", got, err)
	}
}

func TestAnEditableWorkbookNeverPassesForNewRows(t *testing.T) {
	conn := pgtest.Connect(t)
	runSQL(t, conn, products)
	opts := &edit.Options{Key: []string{"id"}, Match: matchTo("id", "sku", "price", "", "")}
	saved, err := io.ReadAll(export(t, conn, nil).save(t, decant.CSV))
	must(t, err)
	if _, err := edit.NewPlan(t.Context(), conn, "t", bytes.NewReader(saved), opts); !errors.Is(err, decant.ErrBadFile) {
		t.Errorf("saved as CSV, it gave %v", err)
	}
}

func TestColumnsKeepsABaselineFromShowingOtherColumns(t *testing.T) {
	conn := pgtest.Connect(t)
	runSQL(t, conn, products)
	narrow := &edit.SourceOptions{SQL: "SELECT id, sku AS code, 1 AS one FROM t"}
	columns, err := edit.Describe(t.Context(), conn, "t", narrow)
	if got := fmt.Sprint(columns); err != nil || got != "[{id id true false} {code sku false false} {one  false true}]" {
		t.Errorf("the columns are %s, %v", got, err)
	}

	opts := &edit.Options{Columns: []string{"id", "sku"}, AllowDelete: true}
	_, err = edit.NewPlan(t.Context(), conn, "t", export(t, conn, narrow).save(t, decant.XLSX), opts)
	must(t, err)
	disguised := export(t, conn, &edit.SourceOptions{SQL: "SELECT id, price AS code FROM t"})
	disguised.set(2, action, "delete")
	if _, err := edit.NewPlan(t.Context(), conn, "t", disguised.save(t, decant.XLSX), opts); !errors.Is(err, decant.ErrBadFile) {
		t.Errorf("got %v", err)
	}
}
