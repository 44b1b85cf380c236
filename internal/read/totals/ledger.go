package totals

import "math"

// levels is how many kinds of total a table may have, from the subtotals of its
// smallest groups to the grand total.
const levels = 4

// A sum is of one column's amounts. It counts those that are not zero.
type sum struct {
	value float64
	terms int64
}

func (s sum) minus(other sum) sum { return sum{s.value - other.value, s.terms - other.terms} }

func (s *sum) add(value float64) {
	if value != 0 {
		s.value += value
		s.terms++
	}
}

// A ledger is one view of which rows so far were totals.
type ledger struct {
	// found is how many of Finder.found it takes for totals.
	found int
	// before holds, for each level and column, the sum of all the rows that the
	// next total of that level does not cover: earlier groups, and totals.
	before [levels][]sum
}

func newLedger(columns int) ledger {
	var l ledger
	for level := range l.before {
		l.before[level] = make([]sum, columns)
	}
	return l
}

func (l *ledger) copyFrom(other *ledger) {
	l.found = other.found
	for level := range l.before {
		copy(l.before[level], other.before[level])
	}
}

// A match says that a row's amounts add up the rows above.
type match struct {
	level int
	// terms is the most amounts that any column adds.
	terms int64
}

// match finds the lowest level at which the row's amounts are sums.
func (l *ledger) match(columns []account) (match, bool) {
	for level := range l.before {
		if terms := l.termsAt(level, columns); terms > 0 {
			return match{level, terms}, true
		}
	}
	return match{}, false
}

// termsAt returns 0 unless every amount of the row is its column's sum at the level.
func (l *ledger) termsAt(level int, columns []account) (terms int64) {
	for i := range columns {
		c := &columns[i]
		if !c.present {
			continue
		}
		covered := c.all.minus(l.before[level][i])
		if math.Abs(covered.value-c.amount.value) > c.tolerance() {
			return 0
		}
		terms = max(terms, covered.terms)
	}
	return terms
}

// close takes the current row, which the columns' sums do not hold yet, for a total
// of the level. The groups of that level and those below start again after it.
func (l *ledger) close(level int, columns []account) {
	for at := range l.before {
		for i := range columns {
			before := &l.before[at][i]
			if at <= level && at < levels-1 {
				*before = columns[i].all
			}
			before.add(columns[i].amount.value)
		}
	}
}
