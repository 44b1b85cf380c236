package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/bench/harness"
)

const (
	shapeQuery = "TABLE shape"
	copyShape  = "COPY shape TO STDOUT (FORMAT csv, HEADER)"
)

// A shape is a table that is unlike the orders.
type shape struct {
	title, note string
	columns     string // of a SELECT over the row number g
	rows        int
	xlsx        bool // its cells fit a workbook
}

func shapes(b *harness.Bench) []shape {
	const hash = "hashint4(g * 125 + %[1]d) %% 100000"
	wide := repeatColumns(125, hash+" AS n%[1]d, ("+hash+" / 100.0)::numeric(10, 2) AS d%[1]d, to_hex("+hash+") AS t%[1]d, "+
		"date '2024-01-01' + "+hash+" / 100 AS day%[1]d")
	return []shape{
		{
			title: "Wide rows", note: "2,000 rows of 500 columns: integers, decimals, short text and dates.",
			columns: wide, rows: harness.Pick(b, 2000, 10), xlsx: true,
		},
		{
			title: "Large cells", note: "100 rows with 1 MB of text each, which is too long for an xlsx cell.",
			columns: `g, (SELECT string_agg(md5((g * i)::text), ' "é", ') FROM generate_series(1, 25000) AS i) AS body`, rows: harness.Pick(b, 100, 2),
		},
		{
			title: "One row", note: "An export makes two round trips, to describe and to run, where the others make one.",
			columns: "g, 'Ada' AS name, 12.50 AS total", rows: 1, xlsx: true,
		},
	}
}

// repeatColumns formats a list of columns with each number below n.
func repeatColumns(n int, format string) string {
	columns := make([]string, n)
	for i := range columns {
		columns[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(columns, ", ")
}

func (f *fixture) compareShapes(b *harness.Bench) error {
	conn, err := pgx.Connect(b.Context(), f.url)
	if err != nil {
		return err
	}
	defer conn.Close(b.Context())
	for _, s := range shapes(b) {
		if err := s.compare(b, conn); err != nil {
			return err
		}
	}
	for _, s := range sizeShapes(b) {
		if err := s.compareSize(b, conn); err != nil {
			return err
		}
	}
	return nil
}

// create makes the shape's table, and writes it to csv.
func (s shape) create(ctx context.Context, conn *pgx.Conn, csv io.Writer) error {
	_, err := conn.Exec(ctx, fmt.Sprintf("DROP TABLE IF EXISTS shape; CREATE TABLE shape AS SELECT %s FROM generate_series(1, %d) AS g", s.columns, s.rows))
	if err == nil {
		_, err = withCopy(ctx, conn, job{SQL: copyShape}, csv)
	}
	return err
}

// compare writes the shape's table to memory in each way.
func (s shape) compare(b *harness.Bench, conn *pgx.Conn) error {
	ctx := b.Context()
	var want, out bytes.Buffer
	if err := s.create(ctx, conn, &want); err != nil {
		return err
	}

	side := func(name string, write writer, j job, check func() error) harness.Side {
		return harness.Side{Name: name, Check: check, Run: func(t *harness.Trial) error {
			return s.repeat(ctx, t.N, &out, func(w io.Writer) (int64, error) { return write(ctx, conn, j, w) })
		}}
	}
	sameCSV := func() error {
		if !bytes.Equal(out.Bytes(), want.Bytes()) {
			return errors.New("the CSV is not the server's")
		}
		return nil
	}
	sides := []harness.Side{side("decant, CSV", withDecant, job{SQL: shapeQuery, Format: decant.CSV}, sameCSV)}
	if s.xlsx {
		sides = append(sides, side("decant, xlsx", withDecant, job{SQL: shapeQuery, Format: decant.XLSX}, func() error { return sameCells(&out, want.String()) }))
	}
	sides = append(sides, side(pgxCopy, withCopy, job{SQL: copyShape}, sameCSV), side(theDrain, drain, job{SQL: shapeQuery}, nil))
	return b.Compare(harness.Comparison{
		Title: s.title, Note: s.note, Sides: sides, PerOp: s.rows == 1,
		Show: []harness.Metric{harness.Time, harness.CPU, harness.Allocs},
	})
}

func (s shape) repeat(ctx context.Context, times int, out *bytes.Buffer, write func(io.Writer) (int64, error)) error {
	for range times {
		out.Reset()
		if rows, err := write(out); err != nil || rows != int64(s.rows) {
			return errors.Join(err, fmt.Errorf("got %d rows, want %d", rows, s.rows))
		}
	}
	return ctx.Err()
}

// sameCells checks that a workbook shows the values of a CSV that has no quotes.
func sameCells(workbook io.Reader, csv string) error {
	book, err := excelize.OpenReader(workbook)
	if err != nil {
		return err
	}
	defer book.Close()
	rows, err := book.GetRows("Sheet1")
	var shown strings.Builder
	for _, row := range rows {
		shown.WriteString(strings.Join(row, ",") + "\n")
	}
	if err == nil && shown.String() != csv {
		err = errors.New("the workbook does not show the server's values")
	}
	return err
}
