package export

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/xuri/excelize/v2"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/bench/harness"
	"github.com/decant-db/decant/format/xlsx"
	"github.com/decant-db/decant/pgrows"
)

const (
	plainExport     = "plain export"
	filledTemplate  = "template"
	templateWithSum = "template with a total beside the table"
)

func (f *fixture) template() harness.Comparison {
	return harness.Comparison{
		Title: f.title("a template"),
		Note: "The template has a table with the formats of a plain export, and a chart. " +
			"A total beside the table makes its rows wait in a temporary file. Making and reading the template are timed.",
		Sides: []harness.Side{
			f.child(plainExport, decant.XLSX, "export/decant", allOrders),
			f.child(filledTemplate, decant.XLSX, "export/template", allOrders),
			f.child(templateWithSum, decant.XLSX, "export/template-sum", allOrders),
		},
		Show: columns, Slow: true,
		Targets: []harness.Target{
			harness.AtMost(filledTemplate, harness.Time, 1.2, plainExport),
			harness.AtMost(templateWithSum, harness.Time, 1.2, plainExport).BoundBy("The compressed rows are written to the temporary file, and then copied out of it."),
			harness.Limit(filledTemplate, harness.Memory, memoryLimit),
			harness.Limit(templateWithSum, harness.Memory, memoryLimit),
		},
	}
}

// withTemplate fills a template that has the formula, if there is one, beside its table.
func withTemplate(formula string) writer {
	return func(ctx context.Context, conn *pgx.Conn, j job, w io.Writer) (int64, error) {
		template, err := ordersTemplate(formula)
		if err != nil {
			return 0, fmt.Errorf("make the template: %w", err)
		}
		summary, err := decant.Export(ctx, w, decant.XLSX, pgrows.Query(conn, j.SQL), &decant.ExportOptions{Template: template})
		return summary.Rows, err
	}
}

func ordersTemplate(formula string) (*xlsx.Template, error) {
	const sheet = "Sheet1"
	book := excelize.NewFile()
	defer book.Close()
	chartErr := book.AddChart(sheet, "L3", &excelize.Chart{Type: excelize.Line, Series: []excelize.ChartSeries{{Values: sheet + "!$G$2:$G$2"}}})
	money, styleErr := book.NewStyle(&excelize.Style{NumFmt: 2})
	rows, err := book.NewStreamWriter(sheet) // for its inline strings, which the digest reads
	if err := errors.Join(chartErr, styleErr, err); err != nil {
		return nil, err
	}
	var header []any
	for _, name := range orderColumns {
		header = append(header, name)
	}
	err = errors.Join(
		rows.SetRow("A1", append(header, nil, excelize.Cell{Formula: formula})),
		rows.SetRow("G2", []any{excelize.Cell{StyleID: money, Value: 1}}),
		rows.AddTable(&excelize.Table{Name: "Orders", Range: "A1:J2"}),
		rows.Flush(),
	)
	file, writeErr := book.WriteToBuffer()
	if err := errors.Join(err, writeErr); err != nil {
		return nil, err
	}
	return xlsx.ReadTemplate(file)
}
