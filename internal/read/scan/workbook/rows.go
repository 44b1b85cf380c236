package workbook

import (
	"errors"
	"fmt"
	"io"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
	"github.com/decant-db/decant/table"
)

// A Row is one row of a sheet. It is valid until the next call of [Rows.Next].
type Row struct {
	// Number is the one that a spreadsheet shows.
	Number int64
	// Cells start at column A, and end with the last that has a value.
	Cells table.Row
	// Faults lists the cells that hold an error, or a date that does not exist.
	Faults []scan.Fault
	// Uncomputed lists the columns of formulas that were saved with no result.
	Uncomputed []int
	// Sums reports a SUM or SUBTOTAL formula.
	Sums bool
}

// Rows reads a sheet.
type Rows struct {
	// OnMerge, if set, is told of each merged range before Next returns io.EOF.
	OnMerge func(Area)

	book    *Book
	part    *part
	row     Row
	column  int    // of the last cell
	text    []byte // holds the row's text and digits
	shared  int    // the size of the row's shared strings
	formula []byte
	depth   int // of sheetData, or 0 outside it
	done    bool
}

// Rows starts to read a sheet. Close the result.
func (b *Book) Rows(sheet Sheet) (*Rows, error) {
	part, err := b.openPart(sheet.part, MaxPartBytes)
	if err != nil {
		return nil, err
	}
	return &Rows{book: b, part: part}, nil
}

// Merges returns a sheet's merged ranges. They follow its cells, so this takes
// a pass of its own.
func (b *Book) Merges(sheet Sheet) ([]Area, error) {
	var areas []Area
	err := b.eachElement(sheet.part, MaxPartBytes, func(x *xmlscan.Scanner) error {
		if area, ok := mergedArea(x); ok {
			areas = append(areas, area)
		}
		if len(areas) > MaxMerges {
			return limitError(fmt.Sprintf("the sheet has more than the limit of %d merged ranges", MaxMerges))
		}
		return nil
	})
	return areas, err
}

func mergedArea(x *xmlscan.Scanner) (Area, bool) {
	if string(x.Name()) != "mergeCell" {
		return Area{}, false
	}
	return parseArea(x.Attr("ref"))
}

// Close stops reading. A second call does nothing.
func (r *Rows) Close() {
	if !r.done {
		r.done = true
		r.part.close()
	}
}

// Next lends the next row that the file holds, or returns io.EOF. Rows that are
// blank may be left out.
func (r *Rows) Next() (*Row, error) {
	if r.done {
		return nil, io.EOF
	}
	found, err := r.seekRow()
	if found {
		if err = r.readRow(); err == nil {
			return &r.row, nil
		}
		err = fmt.Errorf("row %d: %w", r.row.Number, err)
	} else if err == nil {
		err = r.readTrailer()
	}
	r.Close()
	if err != nil {
		return nil, r.part.explain(err)
	}
	return nil, io.EOF
}

func (r *Rows) seekRow() (bool, error) {
	for {
		more, err := r.part.Child(r.depth)
		if errors.Is(err, io.EOF) {
			return false, errors.New("the sheet has no sheetData element")
		}
		if !more {
			return false, err
		}
		switch name := r.part.Name(); {
		case r.depth == 0 && string(name) == "sheetData":
			r.depth = r.part.Depth()
		case r.depth > 0 && string(name) == "row":
			return true, nil
		}
	}
}

// readTrailer reads to the end of the part, where its checksum is tested.
func (r *Rows) readTrailer() error {
	return r.part.eachElement(func(x *xmlscan.Scanner) error {
		if area, ok := mergedArea(x); ok && r.OnMerge != nil {
			r.OnMerge(area)
		}
		return nil
	})
}

func (r *Rows) readRow() error {
	x, row := r.part.Scanner, &r.row
	number, _, ok := ParseCell(x.Attr("r"))
	switch {
	case !ok:
		return fmt.Errorf("the next row has the number %.20q", x.Attr("r"))
	case number == 0:
		number = row.Number + 1
	case number <= row.Number:
		return fmt.Errorf("row %d follows it, out of order", number)
	}
	*row = Row{Number: number, Cells: row.Cells[:0], Faults: row.Faults[:0], Uncomputed: row.Uncomputed[:0]}
	r.column, r.text, r.shared = -1, r.text[:0], 0

	for depth := x.Depth(); len(r.text)+r.shared <= scan.MaxRowBytes; {
		var c cell
		if size := r.matchCell(x.Buffered(), &c); size > 0 {
			x.Discard(size)
		} else if more, err := x.Child(depth); !more {
			return err
		} else if string(x.Name()) != "c" {
			continue
		} else if err := r.readCell(&c); err != nil {
			return err
		}
		if err := r.addCell(&c); err != nil {
			return err
		}
	}
	return ErrRowTooLong
}

func (r *Rows) addCell(c *cell) error {
	if r.column++; c.column >= 0 {
		r.column = c.column
	}
	if r.column >= scan.MaxColumns {
		return limitError(fmt.Sprintf("the row has more than the limit of %d columns", scan.MaxColumns))
	}
	value, err := r.value(c)
	if err != nil {
		return fmt.Errorf("column %s: %w", ColumnName(r.column), err)
	}
	if value.IsNull() {
		return nil
	}
	row := &r.row
	for len(row.Cells) <= r.column {
		row.Cells = append(row.Cells, table.Null())
	}
	if !row.Cells[r.column].IsNull() {
		return fmt.Errorf("column %s has two cells", ColumnName(r.column))
	}
	row.Cells[r.column] = value
	return nil
}
