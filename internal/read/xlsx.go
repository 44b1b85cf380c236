package read

import (
	"cmp"
	"slices"

	"github.com/decant-db/decant/internal/read/scan/workbook"
)

func (in *Input) openWorkbook() error {
	in.detected.Format = XLSX
	file := in.source
	if in.detected.Gzip {
		in.unpacked = newSource(file.ctx, in.content(), in.opts.TempDir)
		file = in.unpacked
	}
	if err := file.drain(); err != nil {
		return err
	}
	book, err := workbook.Open(file, file.size.Load())
	if err != nil {
		return err
	}
	sheet, err := in.chooseSheet(book)
	if err != nil {
		return err
	}
	rows, err := in.sample(in.sheetOpener(book, sheet, nil), in.area)
	if err != nil {
		return err
	}
	var merges []workbook.Area
	if in.opts.FillMerged {
		if merges, err = book.Merges(sheet); err != nil {
			return err
		}
		slices.SortFunc(merges, func(a, b workbook.Area) int { return cmp.Compare(a.FirstRow, b.FirstRow) })
	}
	in.openGrid = in.sheetOpener(book, sheet, merges)
	// The sample is not filled, as a merged title would look like a header.
	if err := in.layOut(rows); err != nil || len(merges) == 0 {
		return err
	}
	return in.fillHeader()
}

// fillHeader gives merged headings to all the columns that they cover.
func (in *Input) fillHeader() error {
	header := in.area
	header.FirstRow, header.LastRow = in.detected.HeaderRow, in.detected.HeaderRow
	header.FirstColumn, header.LastColumn = in.layout.first, in.layout.end()-1
	rows, err := in.sample(in.openGrid, header)
	if len(rows) > 0 {
		for i, cell := range rows[0].cells {
			in.layout.header[i] = cell.text
		}
	}
	return err
}
