// Package lane lets several goroutines read one result set, and write one file.
//
// A source that reads over several connections gives each as a [Lane]. An export
// formats and compresses each lane on its own goroutine, into one [Output].
// Every other consumer gets the lanes' rows through a [Merger].
package lane

import (
	"context"

	"github.com/decant-db/decant/table"
)

// A Lane gives a share of a set's rows, as table.Reader's Next does. It is for
// one goroutine at a time. When one lane fails, the set's others fail too.
type Lane interface {
	Next() (table.Row, error)
}

// A Source is a table.SourceFunc whose sets may have several lanes, if what it
// opens is a [Reader].
type Source func(ctx context.Context) (table.Reader, error)

// Open calls f.
func (f Source) Open(ctx context.Context) (table.Reader, error) { return f(ctx) }

// Like returns open, which wraps src, as a [Source] if src is one.
func Like(src table.Source, open table.SourceFunc) table.Source {
	if _, ok := src.(Source); ok {
		return Source(open)
	}
	return open
}

// A Reader may have lanes beside its own.
type Reader interface {
	table.Reader
	// TakeLanes returns the current set's other lanes, of which there may be
	// none. It must come before Next, which then gives only the Reader's own
	// share. That share is empty only if the set is, provided that the others
	// wait for its first row. The caller must stop using the lanes before it
	// calls NextSet or Close; ending Open's context makes them return.
	TakeLanes() []Lane
}

// Take returns r's other lanes, if it is a [Reader].
func Take(r table.Reader) []Lane {
	if r, ok := r.(Reader); ok {
		return r.TakeLanes()
	}
	return nil
}
