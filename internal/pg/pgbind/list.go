package pgbind

// smallResult is the number of rows up to which a List neither uses nor
// changes its plan's memory of the last result.
const smallResult = 16

// A List gathers copies of the rows of one result. The zero List is empty.
//
// The server does not say how many rows will come, and growing a slice to fit
// costs more than decoding them. So once a result proves not to be small, a
// List makes room for as many rows as the last one of its shape had. A guess
// that is too high wastes no more than that last result held.
type List[T any] struct {
	rows []T
	plan *plan
}

// Add appends the Decoder's Value.
func (l *List[T]) Add(d *Decoder[T]) {
	if n := len(l.rows); n == cap(l.rows) && n >= smallResult {
		l.plan = d.plan
		room := 2 * n
		if last := int(l.plan.lastRows.Load()); last > n {
			room = last + last/16
		}
		l.rows = append(make([]T, 0, room), l.rows...)
	}
	l.rows = append(l.rows, d.Value)
}

// Len returns the number of rows so far.
func (l *List[T]) Len() int { return len(l.rows) }

// Finish returns the rows in a slice that is not nil, and has little spare room.
func (l *List[T]) Finish() []T {
	n := len(l.rows)
	if l.plan != nil {
		l.plan.lastRows.Store(int64(n))
	}
	if n == 0 || n > smallResult && cap(l.rows) > n+n/4 {
		return append([]T{}, l.rows...)
	}
	return l.rows
}
