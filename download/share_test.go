package download_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/pool"
	"github.com/decant-db/decant/table"
)

func shared(key string, src table.Source) download.File {
	return download.File{Source: src, Format: decant.CSV, Key: key, MaxAge: time.Hour}
}

func (s *service) ranQueries(want int64) {
	s.t.Helper()
	if got := s.Stats().Queries; got != want {
		s.t.Errorf("%d queries ran, want %d", got, want)
	}
}

func TestAHundredClientsShareOneQuery(t *testing.T) {
	s, gate := newService(t, download.Options{MaxRunning: 1, MaxQueued: -1, MaxMemory: 256 << 10}), make(chan error)
	s.serve("/", shared("k", gated(150, gate, 50)))
	want := exported(t, decant.CSV, noise(200))

	var plain, gzipped []func() *reply
	for range 45 {
		plain = append(plain, s.later("/"))
		gzipped = append(gzipped, s.later("/", "Accept-Encoding", "gzip"))
	}
	s.await("every client", func(n download.Stats) bool { return n.Clients == 90 })
	close(gate)
	for i := range plain {
		plain[i]().is(http.StatusOK, want)
		gzipped[i]().gunzipped().is(http.StatusOK, want)
	}
	for range 10 {
		s.get("/").is(http.StatusOK, want).has("Content-Length", fmt.Sprint(len(want)))
	}

	s.await("the totals", func(n download.Stats) bool { return n.Downloads == 100 })
	if n := s.Stats(); n.Queries != 1 || n.Shared != 99 || n.Kept != 1 {
		t.Errorf("the statistics are %+v", n)
	}
}

func TestClientsThatWaitForRowsHoldNoBuffers(t *testing.T) {
	const clients = 50
	s, gate := newService(t, download.Options{}), make(chan error)
	s.serve("/", shared("k", gated(150, gate, 50)))
	var replies []*reply
	for range clients {
		replies = append(replies, s.open("/", "Accept-Encoding", "gzip"))
	}
	for _, stat := range pool.Stats() {
		if strings.HasPrefix(stat.Name, "bytepool") && stat.InUse > clients/2 {
			t.Errorf("%d clients wait, and %s has %d buffers in use", clients, stat.Name, stat.InUse)
		}
	}
	close(gate)
	for _, r := range replies {
		r.finish().gunzipped().is(http.StatusOK, exported(t, decant.CSV, noise(200)))
	}
}

func TestOnlyIdenticalRequestsShare(t *testing.T) {
	s := newService(t, download.Options{})
	variants := map[string]func(*download.File){
		"/base":    func(*download.File) {},
		"/key":     func(f *download.File) { f.Key = "another tenant" },
		"/format":  func(f *download.File) { f.Format = decant.JSON },
		"/options": func(f *download.File) { f.Options = &decant.ExportOptions{NoHeader: true} },
		"/hints": func(f *download.File) {
			f.Options = &decant.ExportOptions{Columns: map[string]table.Hints{"n": {Title: "N"}, "text": {}}}
		},
	}
	for path, change := range variants {
		s.handle(path, func(*http.Request) (download.File, error) {
			file := shared("k", noise(2))
			change(&file)
			return file, nil
		})
	}
	for range 2 {
		for path := range variants {
			s.get(path)
		}
		s.get("/base?raw=1")
		s.ranQueries(int64(len(variants)) + 1)
	}
}

func TestAKeyWithNoAgeSharesNothing(t *testing.T) {
	s := newService(t, download.Options{})
	s.serve("/", download.File{Source: noise(2), Format: decant.CSV, Key: "k"})
	s.get("/")
	s.get("/", "Range", "bytes=5-").is(http.StatusOK, exported(t, decant.CSV, noise(2)))
	s.ranQueries(2)
}

func TestAResultIsNotSharedPastItsAge(t *testing.T) {
	s, gate := newService(t, download.Options{}), make(chan error)
	file := shared("k", gated(200, gate, 0))
	file.MaxAge = 50 * time.Millisecond
	s.serve("/", file)

	first := s.open("/")
	time.Sleep(2 * file.MaxAge) // the age counts from the query's start, not its end
	second := s.open("/")
	close(gate)
	if first.finish().Header.Get("ETag") == second.finish().Header.Get("ETag") {
		t.Error("two queries have one ETag")
	}
	s.ranQueries(2)
	s.await("expiry", func(n download.Stats) bool { return n.Kept == 0 && n.Memory == 0 })
}

func TestAFinishedResultHonoursConditionsAndRanges(t *testing.T) {
	s := newService(t, download.Options{MaxMemory: 256 << 10}) // part in memory, part on disk
	for _, c := range []struct {
		format   decant.Format
		encoding string
	}{{decant.XLSX, "gzip"}, {decant.CSV, "gzip"}, {decant.CSV, "identity"}} {
		path := fmt.Sprintf("/%v/%s", c.format, c.encoding)
		s.serve(path, download.File{Source: noise(400), Format: c.format, Key: "k", MaxAge: time.Hour})
		get := func(headers ...string) *reply { return s.get(path, append(headers, "Accept-Encoding", c.encoding)...) }
		first := get()
		whole, size, etag := first.body, len(first.body), first.Header.Get("ETag")

		get().is(200, whole).has("Content-Length", fmt.Sprint(size), "ETag", etag, "Accept-Ranges", "bytes", "Cache-Control", "private, no-cache")
		get("If-None-Match", etag).is(304, nil).has("ETag", etag, "Content-Disposition", "")
		get("If-None-Match", `"other"`).is(200, whole)
		get("If-Match", `"other"`).is(412, nil).has("Content-Disposition", "")
		get("Range", "bytes=60000-69999").is(206, whole[60000:70000]).has("Content-Range", fmt.Sprintf("bytes 60000-69999/%d", size))
		get("Range", "bytes=100000-", "If-Range", etag).is(206, whole[100000:]).has("Content-Encoding", first.Header.Get("Content-Encoding"))
		get("Range", "bytes=-7").is(206, whole[size-7:])
		get("Range", "bytes=100000-", "If-Range", `"other"`).is(200, whole)
		get("Range", "bytes=9-9,1-1").is(200, whole)
		get("Range", fmt.Sprintf("bytes=%d-", size)).isRefusal(416)
	}
	s.ranQueries(2)

	gzipTag := s.get("/csv/gzip", "Accept-Encoding", "gzip").Header.Get("ETag")
	s.get("/csv/gzip", "Range", "bytes=5-", "If-Range", gzipTag).is(200, exported(t, decant.CSV, noise(400)))
}

func TestADownloadThatBrokeWhileItsQueryRanCanResume(t *testing.T) {
	s, gate := newService(t, download.Options{}), make(chan error)
	s.serve("/", shared("k", gated(200, gate, 200)))
	want := exported(t, decant.CSV, noise(400))

	broken, other := s.open("/"), s.open("/")
	if _, err := io.CopyN(io.Discard, broken.Body, 1000); err != nil {
		t.Fatal(err)
	}
	broken.Body.Close() // the query goes on, though it was this client's
	s.outcome()
	resumed := s.later("/", "Range", "bytes=1000-", "If-Range", broken.Header.Get("ETag"))
	matched := s.later("/", "Range", "bytes=1000-", "If-Match", broken.Header.Get("ETag"))
	eventually(t, "the resumed requests", func() bool { return s.Joined() == 3 })
	close(gate)

	other.finish().is(http.StatusOK, want)
	resumed().is(http.StatusPartialContent, want[1000:])
	matched().is(http.StatusPartialContent, want[1000:])
	s.ranQueries(1)
}

func TestARangeIsNeverCutFromAResultThatTheRequestItselfStarted(t *testing.T) {
	s := newService(t, download.Options{})
	s.serve("/", shared("k", noise(2)))
	s.get("/", "Range", "bytes=5-").is(http.StatusOK, exported(t, decant.CSV, noise(2)))
}

func TestAFailedResultIsNeverKept(t *testing.T) {
	s, gate := newService(t, download.Options{}), make(chan error)
	s.serve("/", shared("k", gated(200, gate, 0)))
	clients := []*reply{s.open("/"), s.open("/", "Accept-Encoding", "gzip")}
	gate <- errors.New("disk on fire")
	for _, r := range clients {
		if r.finish().err == nil {
			t.Error("a client has a file")
		}
	}
	close(gate)
	s.get("/").is(http.StatusOK, exported(t, decant.CSV, noise(200)))
	s.ranQueries(2)
}

func TestKeptResultsGiveWayToNewOnes(t *testing.T) {
	want := exported(t, decant.XLSX, noise(200))
	s := newService(t, download.Options{MaxMemory: -1, MaxDisk: int64(len(want)) * 5 / 2})
	s.handle("/{key}", func(r *http.Request) (download.File, error) {
		return download.File{Source: noise(200), Format: decant.XLSX, Key: r.PathValue("key"), MaxAge: time.Hour}, nil
	})
	for _, key := range []string{"a", "b", "c", "b", "c"} {
		s.get("/"+key).is(http.StatusOK, want)
		s.outcome()
	}
	s.ranQueries(3)
	s.get("/a").is(http.StatusOK, want)
	s.ranQueries(4)
}

func TestTheNumberOfKeptResultsIsBoundedEvenAfterABurst(t *testing.T) {
	const burst = 520
	s := newService(t, download.Options{MaxRunning: 1})
	handler := s.Handler(func(r *http.Request) (download.File, error) { return shared(r.URL.Path, noise(0)), nil })
	release := s.occupy()
	var clients sync.WaitGroup
	for i := range burst {
		clients.Go(func() {
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprint("/", i), nil))
		})
	}
	s.await("the queue", func(n download.Stats) bool { return n.Queued == burst })
	release()
	clients.Wait()
	if n := s.Stats().Kept; n != 512 {
		t.Errorf("%d results are kept", n)
	}
}

// A leavingClient goes as soon as it has the headers.
type leavingClient struct {
	*httptest.ResponseRecorder
	leave func()
}

func (c leavingClient) WriteHeader(int) { c.leave() }

func TestNothingIsDecompressedToReachARangeForAClientThatHasGone(t *testing.T) {
	s := newService(t, download.Options{})
	s.serve("/", shared("k", noise(200)))
	s.get("/")
	s.outcome()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	r.Header.Set("Range", "bytes=-7")
	defer func() {
		if p, o := recover(), s.outcome(); p == nil || o.Bytes != 0 {
			t.Errorf("the handler ended with %v and %+v", p, o)
		}
	}()
	s.mux.ServeHTTP(leavingClient{httptest.NewRecorder(), cancel}, r)
}

// A storeFunc is a Store whose only behaviour is what it offers to load.
type storeFunc func(load func(time.Time, io.Reader) error)

func (f storeFunc) Share(_ context.Context, _ string, _ time.Duration, load func(time.Time, io.Reader) error, _ func() (time.Time, io.Reader, int64, error)) {
	f(load)
}

// emptyStoredResult is a header of zeros, and no bytes.
func emptyStoredResult() io.Reader { return bytes.NewReader(make([]byte, 40)) }

func TestAStoreThatGivesNonsenseCostsOnlyAQuery(t *testing.T) {
	s := newService(t, download.Options{Store: storeFunc(func(load func(time.Time, io.Reader) error) {
		for _, content := range []string{"", "short", strings.Repeat("long", 50_000)} {
			if load(time.Now(), strings.NewReader(content)) == nil {
				t.Errorf("%.10q was loaded", content)
			}
		}
		if load(time.Now().Add(-2*time.Hour), emptyStoredResult()) == nil {
			t.Error("a result that is too old was loaded")
		}
	})})
	s.serve("/", shared("k", noise(5)))
	s.get("/").is(http.StatusOK, exported(t, decant.CSV, noise(5)))
}

func TestAStoredResultGoesOnlyToThoseForWhomItIsFreshEnough(t *testing.T) {
	const maxAge = 100 * time.Millisecond
	asked, gate := make(chan struct{}), make(chan struct{})
	var once sync.Once
	s := newService(t, download.Options{Store: storeFunc(func(load func(time.Time, io.Reader) error) {
		once.Do(func() {
			taken := time.Now()
			close(asked)
			<-gate
			if err := load(taken, emptyStoredResult()); err != nil {
				t.Error(err)
			}
		})
	})})
	s.serve("/", download.File{Source: noise(5), Format: decant.XLSX, Key: "k", MaxAge: maxAge})

	early := s.later("/")
	<-asked
	time.Sleep(2 * maxAge)
	late := s.later("/")
	eventually(t, "the second request", func() bool { return s.Joined() == 2 })
	close(gate)
	early().is(http.StatusOK, nil)
	late().is(http.StatusOK, exported(t, decant.XLSX, noise(5)))
}
