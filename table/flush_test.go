package table_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/decant-db/decant/table"
)

// A flusher is a transcript that notes when it is flushed.
type flusher struct {
	transcript
	start time.Time
	then  func() error
}

func (w *flusher) Flush() error {
	_ = w.note("<", time.Since(w.start), ">")
	return w.then()
}

// paced gives a row after each pause, and ends after the last pause.
func paced(pauses ...time.Duration) table.Source {
	return table.SourceFunc(func(ctx context.Context) (table.Reader, error) {
		return table.FromSeq([]table.Column{{Kind: table.KindInt}}, func(yield func(table.Row, error) bool) {
			for i, pause := range pauses {
				select {
				case <-time.After(pause):
				case <-ctx.Done():
					return
				}
				if i == len(pauses)-1 || !yield(table.Row{table.Int(int64(i))}, nil) {
					return
				}
			}
		}).Open(ctx)
	})
}

func TestCopyFlushesWhetherOrNotMoreRowsCome(t *testing.T) {
	const ms = time.Millisecond
	for want, src := range map[string]table.Source{
		":false[0][1] finished":                       paced(time.Minute, 0, 900*ms),
		":false[0][1]<1.1s>[2]<1m1.1s> finished":      paced(0, 0, time.Minute, time.Minute),
		":false[0][1][2]<1.05s>[3] finished":          paced(0, 500*ms, 550*ms, 500*ms, 0),
		":true[0]:false<1.5s>[0] finished":            table.Concat(paced(0, 500*ms), paced(time.Minute, 0)),
		":true[0]:false[0][1]<2.5s> finished":         table.Concat(paced(0, 900*ms), paced(500*ms, 900*ms, time.Minute)),
		":true[0]<1.1s>:false[0]<2m1.1s>[1] finished": table.Concat(paced(0, time.Minute), paced(time.Minute, time.Minute, 0)),
	} {
		synctest.Test(t, func(t *testing.T) {
			w := &flusher{start: time.Now(), then: func() error { return nil }}
			if _, err := table.Copy(t.Context(), w, src); err != nil || w.String() != want {
				t.Errorf("got %q, %v; want %q", w.String(), err, want)
			}
		})
	}
}

func TestARowWaitsForAFlushThatIsUnderWay(t *testing.T) {
	w := &flusher{}
	flushing := make(chan struct{})
	w.then = func() error {
		close(flushing)
		time.Sleep(50 * time.Millisecond)
		w.Reset()
		return nil
	}
	src := table.FromSeq([]table.Column{{Kind: table.KindInt}}, func(yield func(table.Row, error) bool) {
		yield(table.Row{table.Int(1)}, nil)
		<-flushing
		yield(table.Row{table.Int(2)}, nil)
	})
	if _, err := table.Copy(t.Context(), w, src); err != nil || w.String() != "[2] finished" {
		t.Errorf("got %q, %v", w.String(), err)
	}
}

func TestAFlushThatFailsStopsASilentSource(t *testing.T) {
	gone := errors.New("the client has gone")
	for name, then := range map[string]func() error{"error": func() error { return gone }, "panic": func() error { panic(gone) }} {
		synctest.Test(t, func(t *testing.T) {
			w := &flusher{start: time.Now(), then: then}
			var err error
			defer func() {
				got := map[string]any{"error": err, "panic": recover()}[name]
				if got != any(gone) || time.Since(w.start) > 2*time.Second || w.String() != ":false[0]<1.1s> abandoned" {
					t.Errorf("%s: got %v and %q after %v", name, got, w.String(), time.Since(w.start))
				}
			}()
			_, err = table.Copy(t.Context(), w, paced(0, time.Hour))
		})
	}
}

// nullWriter drops all that it is given.
type nullWriter struct{ transcript }

func (*nullWriter) WriteRow(table.Row) error { return nil }

type repeater struct {
	table.Reader
	left int
}

func (r *repeater) Next() (table.Row, error) {
	if r.left--; r.left < 0 {
		return r.Reader.Next()
	}
	return nil, nil
}

// BenchmarkCopy measures what Copy itself adds to a row.
func BenchmarkCopy(b *testing.B) {
	src := table.SourceFunc(func(ctx context.Context) (table.Reader, error) {
		reader, err := paced(0).Open(ctx)
		return &repeater{reader, b.N}, err
	})
	b.ReportAllocs()
	if _, err := table.Copy(b.Context(), new(nullWriter), src); err != nil {
		b.Fatal(err)
	}
}
