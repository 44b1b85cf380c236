package download_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/table"
)

func TestOverloadQueuesAndThenRefuses(t *testing.T) {
	s, gate := newService(t, download.Options{MaxRunning: 1, MaxQueued: 3}), make(chan error)
	s.serve("/", download.File{Source: gated(0, gate, 1), Format: decant.CSV})
	admitted := []func() *reply{s.later("/"), s.later("/"), s.later("/"), s.later("/")}
	s.await("a full queue", func(n download.Stats) bool { return n.Queries == 1 && n.Queued == 3 })

	s.get("/").isRefusal(http.StatusServiceUnavailable).has("Retry-After", "5")
	err := s.DoFor(t.Context(), "127.0.0.1", func(context.Context) error { return errors.New("a preview ran") })
	if answer, ok := errors.AsType[*download.Error](err); !ok || answer.Status != http.StatusServiceUnavailable {
		t.Errorf("Do gave %v", err)
	}
	s.ranQueries(1)

	close(gate)
	for _, wait := range admitted {
		wait().is(http.StatusOK, exported(t, decant.CSV, noise(1)))
	}
	if n := s.Stats(); n.Refused != 1 || n.Queries != 4 {
		t.Errorf("the statistics are %+v", n)
	}
}

func TestTurnsAreGivenInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, err := download.New(&download.Options{MaxRunning: 1})
		if err != nil {
			t.Fatal(err)
		}
		var order []int
		var callers sync.WaitGroup
		for i := range 10 {
			callers.Go(func() {
				_ = m.Do(t.Context(), func(context.Context) error {
					time.Sleep(time.Second)
					order = append(order, i)
					return nil
				})
			})
			synctest.Wait()
		}
		callers.Wait()
		if len(order) != 10 || !slices.IsSorted(order) {
			t.Errorf("the queries ran in the order %v", order)
		}
	})
}

// occupy holds a turn through Do until release is called.
func (s *service) occupy() (release func()) {
	gate, done := make(chan error), make(chan error)
	go func() { done <- s.Do(context.Background(), func(ctx context.Context) error { return pass(ctx, gate) }) }()
	s.await("a turn", func(n download.Stats) bool { return n.Running == 1 })
	return func() {
		close(gate)
		if err := <-done; err != nil {
			s.t.Error(err)
		}
	}
}

func TestAWaitInTheQueueIsBounded(t *testing.T) {
	s := newService(t, download.Options{MaxRunning: 1, QueueTimeout: 20 * time.Millisecond})
	s.serve("/", shared("k", noise(1)))
	defer s.occupy()()
	s.get("/").isRefusal(http.StatusServiceUnavailable).has("Retry-After", "5")
	s.ranQueries(0)
}

func TestAFreeTurnIsTakenHoweverShortTheWaitAllowed(t *testing.T) {
	s := newService(t, download.Options{QueueTimeout: time.Nanosecond})
	for range 100 {
		if err := s.Do(t.Context(), func(context.Context) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAClientThatLeavesTheQueueRunsNoQuery(t *testing.T) {
	s := newService(t, download.Options{MaxRunning: 1})
	s.serve("/", download.File{Source: noise(1), Format: decant.CSV})
	release := s.occupy()
	conn, _ := s.dial("/", "HTTP/1.1")
	s.await("the queue", func(n download.Stats) bool { return n.Queued == 1 })
	conn.Close()
	if o := s.outcome(); o.Status != 499 || s.Stats().Queued != 0 {
		t.Errorf("the outcome is %+v, with %+v", o, s.Stats())
	}
	release()
	s.ranQueries(0)
}

func TestAStalledClientIsDropped(t *testing.T) {
	for name, start := range protocols {
		t.Run(name, func(t *testing.T) {
			s := startService(t, download.Options{StallTimeout: time.Second, MaxMemory: 1 << 20}, start)
			s.serve("/", download.File{Source: noise(manyRows), Format: decant.CSV})
			r := s.open("/")
			if o := s.outcome(); !strings.Contains(fmt.Sprint(o.Err), "stopped reading") {
				t.Errorf("the outcome is %+v", o)
			}
			if r.finish().err == nil {
				t.Errorf("%d bytes passed for the whole file", len(r.body))
			}
		})
	}
}

const promisesABody = "HTTP/1.1\r\nContent-Length: 2"

func TestAClientThatNeverSendsItsBodyIsDropped(t *testing.T) {
	s := newService(t, download.Options{StallTimeout: time.Second})
	s.serve("/", download.File{Source: noise(5), Format: decant.CSV})
	_, read := s.dial("/", promisesABody)
	if o := s.outcome(); o.Status != http.StatusRequestTimeout {
		t.Errorf("the outcome is %+v", o)
	}
	read().finish().isRefusal(http.StatusRequestTimeout)
	s.ranQueries(0)
}

func TestAClientThatSentABodyIsSeenToLeave(t *testing.T) {
	s := newService(t, download.Options{})
	s.serve("/", download.File{Source: gated(0, make(chan error), 0), Format: decant.CSV})
	conn, _ := s.dial("/", promisesABody)
	fmt.Fprint(conn, "{}")
	s.await("the query", func(n download.Stats) bool { return n.Running == 1 })
	conn.Close()
	if o := s.outcome(); o.Status != 499 {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestAFullSpoolFailsTheDownloadThatFilledIt(t *testing.T) {
	s, gate := newService(t, download.Options{MaxMemory: 128 << 10, MaxDisk: 512 << 10}), make(chan error)
	s.serve("/small", shared("small", gated(200, gate, 0)))
	s.serve("/large", shared("large", noise(someRows)))

	// The small file has all its rows spooled first, or it could be the one to find no room.
	small, want := s.open("/small"), exported(t, decant.CSV, noise(200))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(small.Body, got); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the small file's rows are wrong or cut short: %v", err)
	}
	if r := s.get("/large"); r.err == nil { // whether its first byte had left is a race
		r.isRefusal(http.StatusServiceUnavailable)
	}
	if o := s.outcome(); !strings.Contains(fmt.Sprint(o.Err), "spool is full") {
		t.Errorf("the outcome is %+v", o)
	}
	close(gate)
	small.finish().is(http.StatusOK, nil) // it ends well, with nothing more
}

func TestASpoolWithNoRoomForAFirstByteIsA503(t *testing.T) {
	s, gate := newService(t, download.Options{MaxMemory: 32 << 10, MaxDisk: -1}), make(chan error)
	s.serve("/holder", download.File{Format: decant.JSON, Key: "k", MaxAge: time.Hour, Source: repeated(gate)})
	s.serve("/", download.File{Source: noise(1), Format: decant.CSV})
	holder := s.open("/holder")
	s.get("/").isRefusal(http.StatusServiceUnavailable).has("Retry-After", "5")
	close(gate)
	if err := holder.finish().err; err != nil {
		t.Error(err)
	}
}

// repeated gives rows that compress to almost nothing, and then waits.
func repeated(gate <-chan error) table.Source {
	row := table.Row{table.Text(strings.Repeat("x", rowSize))}
	return table.FromSeq([]table.Column{{Name: "x", Kind: table.KindText}}, func(yield func(table.Row, error) bool) {
		for range 500 {
			if !yield(row, nil) {
				return
			}
		}
		if err := <-gate; err != nil {
			yield(nil, err)
		}
	})
}

func TestShutdownFinishesWhatIsRunningOrQueued(t *testing.T) {
	s, gate := newService(t, download.Options{MaxRunning: 1}), make(chan error)
	s.stopped = true
	s.serve("/", download.File{Source: gated(200, gate, 200), Format: decant.CSV})
	running, queued := s.open("/"), s.later("/")
	s.await("the queue", func(n download.Stats) bool { return n.Queued == 1 })

	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(t.Context()) }()
	eventually(t, "a refusal", func() bool {
		return s.begin(t.Context(), http.MethodHead, "/").finish().StatusCode == http.StatusServiceUnavailable
	})
	if len(stopped) > 0 {
		t.Error("Shutdown did not wait")
	}
	close(gate)
	want := exported(t, decant.CSV, noise(400))
	running.finish().is(http.StatusOK, want)
	queued().is(http.StatusOK, want)
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestShutdownThatRunsOutOfTimeAbortsTheRest(t *testing.T) {
	s := newService(t, download.Options{MaxRunning: 1, StallTimeout: time.Hour})
	s.stopped = true
	s.serve("/large", download.File{Source: noise(manyRows), Format: decant.CSV})
	s.serve("/endless", shared("k", gated(200, make(chan error), 0)))
	s.serve("/queued", download.File{Source: noise(1), Format: decant.CSV})
	stalled, running, queued := s.open("/large"), s.open("/endless"), s.later("/queued")
	s.await("the queue", func(n download.Stats) bool { return n.Queued == 1 })

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Shutdown(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown gave %v", err)
	}
	s.await("every request to end", func(n download.Stats) bool { return n.Clients == 0 })
	queued().isRefusal(http.StatusServiceUnavailable)
	if stalled.finish().err == nil || running.finish().err == nil {
		t.Error("half a file passed for a whole one")
	}
}
