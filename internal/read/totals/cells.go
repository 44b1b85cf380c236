package totals

import "github.com/decant-db/decant/table"

// describe copies the label of only the first few rows, so that none allocates after those.
func (f *Finder) describe(row *Row) Found {
	found := Found{Number: row.Number}
	if f.labels++; f.labels <= 2*MaxLabels {
		found.Label = string(f.label(row.Cells))
	}
	return found
}

// label returns the row's first text that is not an amount.
func (f *Finder) label(cells table.Row) []byte {
	for _, cell := range cells {
		if cell.Kind() == table.KindText && isFilled(cell) {
			if _, isAmount := parseAmount(cell.Bytes(), false); !isAmount {
				return cell.Bytes()
			}
		}
	}
	return nil
}

// firstText returns the first cell that is filled, if it is text.
func firstText(cells table.Row) []byte {
	for _, cell := range cells {
		if !isFilled(cell) {
			continue
		}
		if cell.Kind() == table.KindText {
			return cell.Bytes()
		}
		break
	}
	return nil
}

// filledOver reports whether more than n cells are filled.
func filledOver(cells table.Row, n int) bool {
	for i := range cells {
		if isFilled(cells[i]) {
			if n--; n < 0 {
				return true
			}
		}
	}
	return false
}

func isFilled(cell table.Value) bool {
	if cell.Kind() != table.KindText {
		return !cell.IsNull()
	}
	for _, c := range cell.Bytes() {
		if c > ' ' {
			return true
		}
	}
	return false
}
