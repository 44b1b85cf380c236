package xlsx

import (
	"fmt"
	"strconv"

	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/table"
)

// A sheetInfo is what the workbook needs to know of a sheet.
type sheetInfo struct {
	name string
	// The bottom right cell of the filter. There is none if lastRow is 0.
	lastColumn string
	lastRow    int
}

func sheetPath(number int) string { return "worksheets/sheet" + strconv.Itoa(number) + ".xml" }

// beginSheet opens the current set's next sheet and appends its header.
func (w *Writer) beginSheet() error {
	w.parts++
	if w.name = w.setName; w.parts > 1 {
		w.name = w.names.claimContinuation(w.setName, w.parts)
	}
	w.rows, w.size, w.measuring = 0, 0, true
	if w.opts.NoHeader {
		return nil
	}

	dst := w.cells.beginRow(w.out.B, 1)
	for i := range w.columns {
		heading := w.columns[i]
		heading.style = styleHeader
		dst = w.cells.appendAny(dst, &heading, table.Text(heading.heading))
	}
	w.out.B = endRow(dst)
	w.rows, w.size = 1, int64(len(w.out.B))
	if w.cells.tooLong != nil {
		return w.out.Fail(fmt.Errorf("the header, %w", w.cells.tooLong))
	}
	return nil
}

func (w *Writer) continueSheet() error {
	if err := w.endSheet(false); err != nil {
		return err
	}
	return w.beginSheet()
}

// endLookAhead writes the open sheet's head, if it has not been written, and
// then the rows that were held. If whole is set, the set has no more rows.
func (w *Writer) endLookAhead(whole bool) error {
	if !w.measuring || w.out.Err() != nil {
		return w.out.Err()
	}
	w.measuring = false

	head := make([]byte, 0, 512+64*len(w.columns))
	head = append(head, xmlDeclaration+`<worksheet xmlns="`+mainNamespace+`"><sheetViews><sheetView workbookViewId="0">`...)
	if !w.opts.NoHeader {
		head = append(head, `<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>`+
			`<selection pane="bottomLeft" activeCell="A2" sqref="A2"/>`...)
	}
	head = append(head, `</sheetView></sheetViews><sheetFormatPr defaultRowHeight="15"/><cols>`...)
	for i := range w.columns {
		width := w.columns[i].width(whole, !w.opts.NoHeader)
		head = fmt.Appendf(head, `<col min="%d" max="%[1]d" width="%.2f" customWidth="1"/>`, i+1, width)
	}
	head = append(head, "</cols><sheetData>"...)

	if err := w.archive.begin("xl/"+sheetPath(len(w.sheets)+1), head); err != nil {
		return w.out.Fail(err)
	}
	return w.out.Spill()
}

// endSheet completes the open sheet, if there is one.
func (w *Writer) endSheet(lastOfSet bool) error {
	if w.columns == nil {
		return w.out.Err()
	}
	if err := w.endLookAhead(lastOfSet); err != nil {
		return err
	}
	sheet := sheetInfo{name: w.name}
	w.out.B = append(w.out.B, "</sheetData>"...)
	if !w.opts.NoHeader {
		sheet.lastColumn, sheet.lastRow = grid.ColumnName(len(w.columns)-1), w.rows
		w.out.B = fmt.Appendf(w.out.B, `<autoFilter ref="A1:%s%d"/>`, sheet.lastColumn, sheet.lastRow)
	}
	w.out.B = append(w.out.B, "</worksheet>"...)
	w.sheets = append(w.sheets, sheet)
	return w.out.Flush()
}
