package server_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/server"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestAReloadTakesAllTheNewReportsOrNone(t *testing.T) {
	files := reports()
	f := (&fixture{config: server.Config{Reports: files}}).start(t)
	old := f.get("/reports/shared.csv").want(t, http.StatusOK).body
	open := f.closeGate()
	running := f.beginGated("decant_queries_running 1")

	delete(files, "gated.sql")
	files["shared.sql"].Data = []byte("-- max-age: 1h\nSELECT 'edited'")
	files["new.sql"] = &fstest.MapFile{Data: []byte("SELECT\nnope")}
	f.server.Reload(t.Context())
	if cause := f.logged("reload failed; the old reports stay", 1)[0]["error"].(string); !strings.HasPrefix(cause, "new.sql:2:") {
		t.Errorf("the log says %q", cause)
	}
	f.get("/reports/shared.csv").want(t, http.StatusOK, old)
	f.get("/reports/new.csv").want(t, http.StatusNotFound)

	files["new.sql"].Data = []byte("SELECT 'mended'")
	f.server.Reload(t.Context())
	f.get("/reports/shared.csv").want(t, http.StatusOK, "edited")
	f.get("/reports/new.csv").want(t, http.StatusOK, "mended")
	f.get("/reports/gated.csv").want(t, http.StatusNotFound)
	f.get("/metrics").want(t, http.StatusOK, `decant_reloads_total{outcome="failed"} 1`, `decant_reloads_total{outcome="ok"} 1`)

	open()
	(<-running).want(t, http.StatusOK, "through")
	f.awaitMetric(`decant_downloads_total{format="csv",report="gated",status="200"} 1`)
}

func TestAStopFinishesRunningAndQueuedDownloads(t *testing.T) {
	f := &fixture{listening: server.Listening{StopTimeout: time.Minute}}
	f.config.Downloads.MaxRunning = 1
	open := f.start(t).closeGate()
	running := f.beginGated("decant_queries_running 1")
	queued := f.beginGated("decant_queries_queued 1")

	stopped := make(chan error, 1)
	go func() { stopped <- f.stop() }()
	eventually(t, "new connections are refused", func() bool { return f.get("/status").err != nil })
	select {
	case err := <-stopped:
		t.Fatalf("it stopped with downloads running: %v", err)
	default:
	}
	open()
	(<-running).want(t, http.StatusOK, "through")
	(<-queued).want(t, http.StatusOK, "through")
	must(t, <-stopped)
}

func TestAStopThatRunsOutOfTimeCancelsTheQueries(t *testing.T) {
	f := (&fixture{listening: server.Listening{StopTimeout: 50 * time.Millisecond}}).start(t)
	f.closeGate()
	running := f.beginGated("decant_queries_running 1")
	f.awaitBackends(1, "wait_event = 'advisory'")
	must(t, f.stop())
	if got := <-running; got.err == nil && got.status != http.StatusServiceUnavailable {
		t.Errorf("got %+v", got)
	}
	f.awaitBackends(0, "state <> 'idle'")
}

func TestOverloadIsRefusedAndShownOnTheStatusPage(t *testing.T) {
	f := (&fixture{config: server.Config{Downloads: download.Options{MaxRunning: 1, MaxQueued: 1}}}).start(t)
	f.get("/status").want(t, http.StatusOK, "Nothing is being downloaded")
	open := f.closeGate()
	running := f.beginGated("decant_queries_running 1")
	f.awaitBackends(1, "wait_event = 'advisory'")
	queued := f.beginGated("decant_queries_queued 1")

	for _, busy := range []answer{
		f.get("/reports/numbers.csv"),
		f.get("/reports/numbers?_as=preview"),
		f.get("/reports/numbers.csv?up_to=77", "Accept", "text/html").want(t, http.StatusServiceUnavailable, `value="77"`),
	} {
		if busy.want(t, http.StatusServiceUnavailable, "busy").header.Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
	}
	f.get("/healthz").want(t, http.StatusOK)
	f.get("/status").want(t, http.StatusOK, "Queries running</dt><dd>1 ", "Queued</dt><dd>1 ", "gated.csv", ">running<", ">waiting<")

	open()
	(<-running).want(t, http.StatusOK, "through")
	(<-queued).want(t, http.StatusOK, "through")
	eventually(t, "the list is empty", func() bool { return strings.Contains(f.get("/status").body, "Nothing is being downloaded") })
	f.get("/status").want(t, http.StatusOK, "Reuse rate", "<progress", "Process memory")
}

func TestAClientThatStallsOrVanishesLosesItsQuery(t *testing.T) {
	f := &fixture{config: oneReport("SELECT generate_series(1, 1000000000000), repeat('x', 1000)")}
	f.config.Downloads.StallTimeout = 200 * time.Millisecond
	f.start(t)
	for i, vanishes := range []bool{false, true} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = io.WriteString(conn, "GET /reports/r.csv HTTP/1.1\r\nHost: localhost\r\n\r\n")
		must(t, err)
		_, err = conn.Read(make([]byte, 1))
		if must(t, err); vanishes {
			conn.Close()
		}
		if cause := f.logged("download", i+1)[i]["error"]; !vanishes && cause != "the client stopped reading" {
			t.Errorf("the log says %q", cause)
		}
		f.awaitBackends(0, "state <> 'idle'")
	}
	f.awaitMetric(`decant_downloads_total{format="csv",report="r",status="aborted"} 2`)
	f.awaitMetric("decant_spool_disk_bytes 0")
}

func TestServiceResumesAfterTheDatabaseRestarts(t *testing.T) {
	postgres := pgtest.NewServer(t, nil)
	f := (&fixture{database: postgres.URL()}).start(t)
	f.closeGate()
	running := f.beginGated("decant_queries_running 1")
	f.awaitBackends(1, "wait_event = 'advisory'")

	postgres.Crash()
	(<-running).want(t, http.StatusServiceUnavailable)
	f.config.Database.Pool.Reset() // decant serve's pool tests each connection
	f.get("/healthz").want(t, http.StatusServiceUnavailable)
	if f.get("/reports/numbers.csv").want(t, http.StatusServiceUnavailable, "cannot be reached").header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	f.get("/reports/numbers?_as=preview").want(t, http.StatusServiceUnavailable, "cannot be reached")
	f.get("/").want(t, http.StatusOK)

	postgres.Restart()
	f.get("/reports/gated.csv").want(t, http.StatusOK, "through")
	eventually(t, "it is healthy", func() bool { return f.get("/healthz").status == http.StatusOK })
	f.awaitMetric("decant_spool_memory_bytes 0")
	f.awaitBackends(0, "state <> 'idle'")
}
