package totals

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"

	"github.com/decant-db/decant/table"
)

// Limits on what a [Finder] keeps.
const (
	// MaxRows limits the totals.
	MaxRows = 1 << 20
	// MaxLabels is how many of them keep their labels.
	MaxLabels = 20

	maxColumns = 64 // that are added up
	maxNotes   = 30
	// maxAfterWord is how many rows may follow a total that only its word gives away.
	maxAfterWord = 2
)

// A Row is one that is not blank.
type Row struct {
	Number int64
	Cells  table.Row
	// Sums reports a formula that adds up the cells above it.
	Sums       bool
	AfterBlank bool
	// Short reports a whole line of text that has too few fields.
	Short bool
}

// Found is a row that is not data.
type Found struct {
	Number int64
	// Label is the row's first text.
	Label string
	// Note is false for a total.
	Note bool
}

// A Result is what a table holds beside its data.
type Result struct {
	// Rows are in order.
	Rows []Found
	// LastData is the number of the last row that is not among them.
	LastData int64
	// Overflowed reports that there were more than MaxRows.
	Overflowed bool
}

// A Finder is shown a table's rows in order.
type Finder struct {
	layout       []Column
	accounts     []account
	decimalComma bool
	rows         int64
	labels       int  // that were copied
	sumsInData   bool // the first row has a formula that sums, so all may

	// ledgers are the present view, then that without the latest guess, and that
	// without any guess.
	ledgers    [3]ledger
	found      []Found
	certain    int  // how many of found are not guesses
	endsTable  bool // the latest of found stands if it is the last row
	overflowed bool

	lastData   int64 // the latest row that is neither in found nor in notes
	named      Found // the latest row whose word calls it a total
	afterName  int
	dataAbove  int64 // the last row of data above it
	notes      []Found
	notesApart bool // they follow a blank row, or are short lines
}

// NewFinder returns a Finder for a table's columns. decimalComma says that 1.234
// in text is likely to be a whole number.
func NewFinder(layout []Column, decimalComma bool) *Finder {
	f := &Finder{layout: layout, decimalComma: decimalComma}
	for i, c := range layout {
		if c.amounts && len(f.accounts) < maxColumns {
			f.accounts = append(f.accounts, account{index: i, counts: true})
		}
	}
	for i := range f.ledgers {
		f.ledgers[i] = newLedger(len(f.accounts))
	}
	return f
}

// Add looks at the next row.
func (f *Finder) Add(row *Row) {
	if f.rows++; f.rows == 1 {
		f.sumsInData = row.Sums
	}
	amounts := f.readAmounts(row.Cells)
	bare := amounts > 0 && !filledOver(row.Cells, amounts+1) // amounts, and at most a label
	isTotal := f.rows > 1 && (bare || row.Sums) && f.addTotal(row, bare)
	for i := range f.accounts {
		c := &f.accounts[i]
		c.counts = c.counts && (f.rows == 1 || c.amount.value == c.last+1)
		c.last = c.amount.value
		c.all.add(c.last)
	}
	switch {
	case isTotal:
		f.dropNotes()
	case f.rows > 1 && f.isNamedTotal(row.Cells, bare):
		f.dropNotes()
		f.named, f.afterName, f.dataAbove, f.lastData = f.describe(row), 0, f.lastData, row.Number
	case f.isNote(row):
		if len(f.notes) == 0 {
			f.notesApart = row.AfterBlank || row.Short
		}
		note := f.describe(row)
		note.Note = true
		f.notes = append(f.notes, note)
	default:
		f.dropNotes()
		f.lastData = row.Number
		f.afterName++
	}
}

// readAmounts returns how many of the row's cells in columns of amounts are numbers.
func (f *Finder) readAmounts(cells table.Row) (n int) {
	for i := range f.accounts {
		c := &f.accounts[i]
		c.amount, c.present = amount{}, false
		if cell := cells[c.index]; cell.Kind() == table.KindText || cell.Kind() == table.KindDecimal {
			if a, ok := parseAmount(cell.Bytes(), f.decimalComma); ok {
				c.amount, c.present = a, true
				n++
			}
		}
	}
	return n
}

// addTotal reports whether the row is a total, if only by a guess.
func (f *Finder) addTotal(row *Row, bare bool) bool {
	byFormula := row.Sums && !f.sumsInData
	if !byFormula && !bare {
		return false
	}
	view, m := f.match()
	if view < 0 && !byFormula {
		return false
	}
	certain := byFormula || hasWord(f.label(row.Cells))
	if !certain {
		// One term is its own sum, which means something only among other subtotals.
		if f.isCounting() || m.terms == 1 && f.ledgers[view].found == 0 {
			return false
		}
		certain = m.terms > 1 && f.hasGap(row.Cells)
	}
	if len(f.found) == MaxRows {
		f.overflowed = true
		return false
	}
	if view < 0 { // nothing bears the guesses out
		view = len(f.ledgers) - 1
	}
	f.accept(f.describe(row), view, m, certain)
	return true
}

// match returns the first view in which the row adds up, or -1.
func (f *Finder) match() (view int, m match) {
	for view := range f.ledgers {
		if m, ok := f.ledgers[view].match(f.accounts); ok {
			return view, m
		}
		if f.ledgers[view].found == f.certain { // the others are the same
			break
		}
	}
	return -1, match{}
}

// accept makes a view the present one, and adds the current row to its totals.
func (f *Finder) accept(total Found, view int, m match, certain bool) {
	present := &f.ledgers[0]
	present.copyFrom(&f.ledgers[view])
	f.ledgers[1].copyFrom(present)
	f.endsTable = m.terms > 1 || present.found > 1
	f.found = append(f.found[:present.found], total)
	present.close(m.level, f.accounts)
	present.found = len(f.found)
	if certain {
		f.certain = len(f.found)
		f.ledgers[1].copyFrom(present)
		f.ledgers[2].copyFrom(present)
	}
}

// isCounting reports that an amount of the current row continues 1, 2, 3.
func (f *Finder) isCounting() bool {
	return slices.ContainsFunc(f.accounts, func(c account) bool { return c.present && c.counts && c.amount.value == c.last+1 })
}

// hasGap reports a blank in a column that is mostly filled.
func (f *Finder) hasGap(cells table.Row) bool {
	for i, cell := range cells {
		if f.layout[i].mostlyFilled && !isFilled(cell) {
			return true
		}
	}
	return false
}

// isNamedTotal reports a row that calls itself a total, whatever its numbers are.
func (f *Finder) isNamedTotal(cells table.Row, bare bool) bool {
	text := firstText(cells)
	return isWord(text) || bare && f.hasGap(cells) && hasWord(text)
}

func (f *Finder) isNote(row *Row) bool {
	afterTotal := f.lastData < f.lastTotal() || f.lastData == f.named.Number
	follows := row.AfterBlank || row.Short || afterTotal || len(f.notes) > 0
	if !follows || f.rows == 1 || len(f.notes) == maxNotes || len(row.Cells) < 2 || filledOver(row.Cells, len(row.Cells)/2) {
		return false
	}
	return bytes.ContainsFunc(firstText(row.Cells), unicode.IsLetter)
}

// dropNotes takes them for data after all, as more rows follow.
func (f *Finder) dropNotes() {
	if n := len(f.notes); n > 0 {
		f.lastData, f.afterName, f.notes = f.notes[n-1].Number, f.afterName+n, f.notes[:0]
	}
}

func (f *Finder) lastTotal() int64 {
	if len(f.found) == 0 {
		return 0
	}
	return f.found[len(f.found)-1].Number
}

// Finish returns what was found, once the last row has been added.
func (f *Finder) Finish() *Result {
	result := &Result{Rows: f.found[:f.certain], LastData: f.lastData, Overflowed: f.overflowed}
	if f.lastTotal() > f.lastData && f.endsTable && (len(f.notes) == 0 || f.notesApart) {
		result.Rows = f.found
	} else if len(f.found) > f.certain {
		result.LastData = max(f.lastData, f.lastTotal())
	}
	if f.named.Number > 0 && f.afterName <= maxAfterWord {
		result.Rows = append(result.Rows, f.named)
		if result.LastData == f.named.Number {
			result.LastData = f.dataAbove
		}
	}
	// A guess that was dropped sets nothing apart.
	if len(f.notes) > 0 && (f.notesApart || result.LastData < max(f.lastTotal(), f.named.Number)) {
		result.Rows = append(result.Rows, f.notes...)
	} else if len(f.notes) > 0 {
		result.LastData = f.notes[len(f.notes)-1].Number
	}
	slices.SortFunc(result.Rows, func(a, b Found) int { return cmp.Compare(a.Number, b.Number) })
	return result
}
