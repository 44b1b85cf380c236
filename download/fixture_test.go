package download_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pool/pooltest"
	"github.com/decant-db/decant/table"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Wrap(m)) }

// patience bounds every wait for something that must happen.
const patience = time.Minute

// A service is a Manager behind a real server. When its test ends it checks that
// the next download works, and that nothing is left.
type service struct {
	*download.Manager
	t        *testing.T
	mux      *http.ServeMux
	server   *httptest.Server
	client   *http.Client
	outcomes chan download.Outcome
	stopped  bool
}

func newService(t *testing.T, opts download.Options) *service {
	return startService(t, opts, (*httptest.Server).Start)
}

func startService(t *testing.T, opts download.Options, start func(*httptest.Server)) *service {
	checkLeaks(t)
	return addService(t, opts, start)
}

func checkLeaks(t *testing.T) {
	pooltest.CheckLeaks(t)
	before := goleak.IgnoreCurrent()
	// After a slow write, pgx may leave a read pending until the connection is next
	// used or closed. Pools close after this check, so TestMain looks for those.
	pendingRead := goleak.IgnoreAnyFunction("github.com/jackc/pgx/v5/pgconn/internal/bgreader.(*BGReader).bgRead")
	t.Cleanup(func() { goleak.VerifyNone(t, before, pendingRead) })
}

func addService(t *testing.T, opts download.Options, start func(*httptest.Server)) *service {
	t.Helper()
	s := &service{t: t, mux: http.NewServeMux(), outcomes: make(chan download.Outcome, 1000)}
	opts.TempDir = t.TempDir()
	opts.Observe = func(_ *http.Request, o download.Outcome) { s.outcomes <- o }
	var err error
	if s.Manager, err = download.New(&opts); err != nil {
		t.Fatal(err)
	}
	s.server = httptest.NewUnstartedServer(s.mux)
	start(s.server)
	s.client = s.server.Client()
	s.client.Transport.(*http.Transport).DisableCompression = true

	t.Cleanup(func() {
		s.await("idleness", func(n download.Stats) bool {
			return n.Clients+n.Running+n.Queued == 0 && (n.Kept > 0 || n.Memory+n.Disk == 0)
		})
		if !s.stopped {
			s.serve("/next", download.File{Source: noise(3), Format: decant.CSV})
			s.get("/next").is(http.StatusOK, exported(t, decant.CSV, noise(3)))
		}
		s.server.Close()
		if err := s.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
		s.await("an empty spool", func(n download.Stats) bool { return n.Memory == 0 && n.Disk == 0 && n.Kept == 0 })
		if files := filesIn(opts.TempDir); len(files) > 0 {
			t.Errorf("files are left: %v", files)
		}
	})
	return s
}

// filesIn returns the files in dir, with the nameless ones where Linux lists them.
func filesIn(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, dir) {
			files = append(files, target)
		}
	}
	return files
}

func (s *service) handle(path string, choose func(*http.Request) (download.File, error)) {
	s.mux.Handle(path, s.Handler(choose))
}

func (s *service) serve(path string, file download.File) {
	s.handle(path, func(*http.Request) (download.File, error) { return file, nil })
}

func (s *service) await(what string, holds func(download.Stats) bool) {
	s.t.Helper()
	eventually(s.t, what, func() bool { return holds(s.Stats()) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *service) outcome() download.Outcome {
	s.t.Helper()
	select {
	case o := <-s.outcomes:
		return o
	case <-time.After(patience):
		s.t.Fatal("no download ended")
		panic("unreachable")
	}
}

// A reply is a response, whose body is read by finish.
type reply struct {
	*http.Response
	t    *testing.T
	body []byte
	err  error
}

// begin returns once the headers have come. It takes headers as names and values.
func (s *service) begin(ctx context.Context, method, path string, headers ...string) *reply {
	r := &reply{t: s.t, Response: &http.Response{Body: http.NoBody}}
	req := httptest.NewRequestWithContext(ctx, method, s.server.URL+path, nil)
	req.RequestURI, req.Body = "", nil
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if resp, err := s.client.Do(req); err != nil { //nolint:bodyclose // In finish.
		r.err = err
	} else {
		r.Response = resp
	}
	return r
}

func (r *reply) finish() *reply {
	defer r.Body.Close()
	if r.err == nil {
		r.body, r.err = io.ReadAll(r.Body)
	}
	return r
}

func (s *service) open(path string, headers ...string) *reply {
	return s.begin(context.Background(), http.MethodGet, path, headers...)
}

func (s *service) get(path string, headers ...string) *reply {
	return s.open(path, headers...).finish()
}

// later starts a request, and returns a function that waits for its reply.
func (s *service) later(path string, headers ...string) func() *reply {
	done := make(chan *reply, 1)
	go func() { done <- s.get(path, headers...) }()
	return func() *reply { return <-done }
}

// is checks a whole reply.
func (r *reply) is(status int, body []byte) *reply {
	r.t.Helper()
	if r.err != nil || r.StatusCode != status || !bytes.Equal(r.body, body) {
		r.t.Errorf("got %d with %d bytes %.80q (%v), want %d with %d bytes %.80q", r.StatusCode, len(r.body), r.body, r.err, status, len(body), body)
	}
	return r
}

// has checks headers, given as names and values.
func (r *reply) has(headers ...string) *reply {
	r.t.Helper()
	for i := 0; i < len(headers); i += 2 {
		if got := r.Header.Get(headers[i]); got != headers[i+1] {
			r.t.Errorf("%s is %q, want %q", headers[i], got, headers[i+1])
		}
	}
	return r
}

// isRefusal checks that a reply is an error that no client would save as a file.
func (r *reply) isRefusal(status int) *reply {
	r.t.Helper()
	if r.err != nil || r.StatusCode != status {
		r.t.Errorf("got %d %.80q (%v), want %d", r.StatusCode, r.body, r.err, status)
	}
	return r.has("Content-Disposition", "", "Content-Encoding", "", "ETag", "", "Content-Type", "text/plain; charset=utf-8")
}

// dial sends a request on a connection that reads nothing until it is asked to.
func (s *service) dial(path, protocol string) (net.Conn, func() *reply) {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.server.Listener.Addr().String())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "GET %s %s\r\nHost: test\r\n\r\n", path, protocol)
	return conn, func() *reply {
		s.t.Helper()
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // In finish.
		if err != nil {
			s.t.Fatal(err)
		}
		return &reply{Response: resp, t: s.t}
	}
}

const (
	rowSize = 1000
	// someRows pass every format's look-ahead and buffer, so their first bytes leave.
	someRows = 3000
	// manyRows are more than a loopback connection's buffers hold.
	manyRows = 24_000
)

// noise returns rows that compress badly, the same each time.
func noise(rows int) table.Source { return gated(rows, nil, 0) }

// gated gives some rows, waits for the gate, and then gives the gate's error or
// more rows.
func gated(before int, gate <-chan error, after int) table.Source {
	columns := []table.Column{{Name: "n", Kind: table.KindInt}, {Name: "text", Kind: table.KindText}}
	return table.SourceFunc(func(ctx context.Context) (table.Reader, error) {
		return table.FromSeq(columns, func(yield func(table.Row, error) bool) {
			random, text, row := rand.NewChaCha8([32]byte{}), make([]byte, rowSize), make(table.Row, 2)
			for n := 0; ; n++ {
				if n == before && gate != nil {
					if err := pass(ctx, gate); err != nil {
						yield(nil, err)
						return
					}
				}
				_, _ = random.Read(text)
				for i, b := range text {
					text[i] = 'a' + b&15
				}
				row[0], row[1] = table.Int(int64(n)), table.Borrow(table.KindText, text)
				if n == before+after || !yield(row, nil) {
					return
				}
			}
		}).Open(ctx)
	})
}

func pass(ctx context.Context, gate <-chan error) error {
	select {
	case err := <-gate:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// exported returns the file that a download of src is by default.
func exported(t *testing.T, format decant.Format, src table.Source) []byte {
	t.Helper()
	var file bytes.Buffer
	if _, err := decant.Export(context.Background(), &file, format, src, &decant.ExportOptions{Excel: true}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
