package download_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pgrows"
)

// A database is a pool that must have no busy backend when its test ends.
type database struct {
	*pgxpool.Pool
	t   *testing.T
	url string
}

func newDatabase(t *testing.T, url string) *database {
	db := &database{Pool: pgtest.PoolTo(t, url), t: t, url: url}
	t.Cleanup(db.awaitIdle)
	return db
}

func (db *database) busyBackends() (n int) {
	db.t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, db.url)
	if err == nil {
		defer conn.Close(ctx)
		err = conn.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
			AND backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()`).Scan(&n)
	}
	if err != nil {
		db.t.Fatal(err)
	}
	return n
}

func (db *database) awaitIdle() {
	db.t.Helper()
	eventually(db.t, "idle backends", func() bool { return db.Stat().AcquiredConns() == 0 && db.busyBackends() == 0 })
}

func (db *database) file(format decant.Format, sql string) download.File {
	return download.File{Source: pgrows.Query(db.Pool, sql), Format: format}
}

// rowsThenSleep sends enough rows for a first byte to leave, and then hangs.
const rowsThenSleep = `SELECT repeat('x', 1000), pg_sleep(CASE g WHEN 500 THEN 600 ELSE 0 END) FROM generate_series(1, 500) g`

func TestCSVIsSafeForSpreadsheetsUnlessRaw(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{})
	s.serve("/", db.file(decant.CSV, `SELECT '=2+5' AS "=h", -17.5 AS n`))
	s.get("/").is(http.StatusOK, []byte("\ufeff'=h,n\n'=2+5,-17.5\n"))
	s.get("/?raw=0").is(http.StatusOK, []byte("\ufeff'=h,n\n'=2+5,-17.5\n"))
	s.get("/?raw=1").is(http.StatusOK, []byte("=h,n\n=2+5,-17.5\n"))
}

func TestTwoTenantsOnOneConnectionSeeOnlyTheirOwnRows(t *testing.T) {
	conn := pgtest.Connect(t)
	role := pgx.Identifier{conn.Config().Database + "_tenant"}.Sanitize()
	_, err := conn.Exec(t.Context(), `CREATE ROLE `+role+`;
		CREATE TABLE orders AS VALUES ('north', 1), ('south', 2), ('north', 3);
		ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON orders USING (column1 = current_setting('app.tenant', true));
		GRANT SELECT ON orders TO `+role+`; SET ROLE `+role)
	if err != nil {
		t.Fatal(err)
	}

	type tenantKey struct{}
	orders := pgrows.Snapshot(conn, []pgrows.Statement{{SQL: "SELECT column2 AS id FROM orders ORDER BY 1"}}, &pgrows.SnapshotOptions{
		Setup: func(ctx context.Context, conn *pgx.Conn) error {
			tenant, ok := ctx.Value(tenantKey{}).(string)
			if !ok {
				return nil
			}
			_, err := conn.Exec(ctx, "SELECT set_config('app.tenant', $1, false)", tenant)
			return err
		},
	})
	s := newService(t, download.Options{MaxRunning: 1})
	handler := s.Handler(func(r *http.Request) (download.File, error) {
		maxAge, _ := time.ParseDuration(r.FormValue("age"))
		return download.File{Source: orders, Format: decant.CSV, Key: r.PathValue("tenant"), MaxAge: maxAge}, nil
	})
	s.mux.Handle("/nobody", handler)
	s.mux.HandleFunc("/tenants/{tenant}", func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tenantKey{}, r.PathValue("tenant"))))
	})

	var clients sync.WaitGroup
	for range 10 {
		for path, want := range map[string]string{
			"/tenants/north?raw=1": "id\n1\n3\n", "/tenants/north?raw=1&age=1h": "id\n1\n3\n",
			"/tenants/south?raw=1": "id\n2\n", "/tenants/south?raw=1&age=1h": "id\n2\n",
			"/nobody?raw=1": "id\n",
		} {
			clients.Go(func() { s.get(path).is(http.StatusOK, []byte(want)) })
		}
	}
	clients.Wait()
	s.ranQueries(32)
}

func TestAnEarlySQLErrorIsAStatusThatShowsNoSQL(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{})
	for i, sql := range []string{"SELECT * FROM secret", "SELECT ('secret' || g)::int FROM generate_series(1, 2) g"} {
		for _, format := range []decant.Format{decant.XLSX, decant.CSV, decant.JSON} {
			path := fmt.Sprintf("/%d/%v", i, format)
			s.serve(path, db.file(format, sql))
			r := s.get(path, "Accept-Encoding", "gzip").isRefusal(http.StatusInternalServerError)
			if o := s.outcome(); bytes.Contains(r.body, []byte("secret")) || !strings.Contains(fmt.Sprint(o.Err), "secret") {
				t.Errorf("%s: the client has %q, and the log %v", path, r.body, o.Err)
			}
		}
	}
}

func TestALateSQLErrorLeavesNoEndingOnTheFile(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{})
	const sql = "SELECT g, 1/(400000-g) FROM generate_series(1, 500000) g"
	s.serve("/xlsx", db.file(decant.XLSX, sql))
	s.serve("/json", db.file(decant.JSON, sql))
	aborted := func(path, encoding string) []byte {
		r := s.get(path, "Accept-Encoding", encoding)
		if o := s.outcome(); r.err == nil || len(r.body) == 0 || !strings.Contains(fmt.Sprint(o.Err), "division by zero") {
			t.Fatalf("%s: got %d bytes and %v, with %+v", path, len(r.body), r.err, o)
		}
		return r.body
	}
	if bytes.Contains(aborted("/xlsx", "gzip"), []byte("PK\x05\x06\x00\x00\x00\x00")) {
		t.Error("the workbook has a ZIP directory")
	}
	if bytes.Contains(aborted("/json", "identity"), []byte("]")) {
		t.Error("the JSON has its closing bracket")
	}
	if _, err := gunzip(aborted("/json", "gzip")); err == nil {
		t.Error("the gzip stream has its trailer")
	}
}

func TestASlowClientHoldsNoDatabaseConnection(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{MaxMemory: 1 << 20})
	s.serve("/", db.file(decant.CSV, fmt.Sprintf("SELECT repeat('x', %d) AS x FROM generate_series(1, %d)", rowSize, manyRows)))
	r := s.open("/?raw=1")
	s.await("the query's end", func(n download.Stats) bool { return n.Running == 0 })
	db.awaitIdle()
	if n := s.Stats(); n.Clients != 1 || n.Disk == 0 || n.Memory > n.MaxMemory {
		t.Errorf("the statistics are %+v", n)
	}
	r.finish().is(http.StatusOK, []byte("x\n"+strings.Repeat(strings.Repeat("x", rowSize)+"\n", manyRows)))
}

func TestAQueryIsCancelledWhenItsLastClientVanishes(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{})
	for i, sql := range []string{"SELECT pg_sleep(600)", rowsThenSleep} {
		file, path := db.file(decant.CSV, sql), fmt.Sprint("/", i)
		file.Key, file.MaxAge = sql, time.Hour
		s.serve(path, file)
		first, _ := s.dial(path, "HTTP/1.1")
		eventually(t, "the query", func() bool { return db.busyBackends() == 1 })
		last, _ := s.dial(path, "HTTP/1.1")
		eventually(t, "both clients", func() bool { return s.Joined() == 2 })

		first.Close()
		s.outcome()
		if db.busyBackends() != 1 {
			t.Error("the query ended while it had a client")
		}
		last.Close()
		s.outcome()
		if n := db.busyBackends(); n != 0 {
			t.Errorf("%d backends are busy after the last request has ended", n)
		}
	}
	s.ranQueries(2)
}

func TestAQueryHasATimeLimit(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{QueryTimeout: time.Second})
	s.serve("/", db.file(decant.XLSX, "SELECT pg_sleep(600)"))
	s.get("/").isRefusal(http.StatusGatewayTimeout)
}

func TestADatabaseRestartFailsOnlyTheDownloadsThatItMeets(t *testing.T) {
	server := pgtest.NewServer(t, nil)
	db := newDatabase(t, server.URL())
	s := newService(t, download.Options{})
	s.serve("/long", db.file(decant.CSV, rowsThenSleep))
	short := db.file(decant.CSV, "SELECT 1 AS n")
	short.Key, short.MaxAge = "short", time.Hour
	s.serve("/short", short)

	r := s.open("/long")
	server.Crash()
	if r.finish(); r.StatusCode != http.StatusOK || r.err == nil {
		t.Errorf("got %d and %v", r.StatusCode, r.err)
	}
	s.get("/short?raw=1").isRefusal(http.StatusServiceUnavailable)
	server.Restart()
	s.get("/short?raw=1").is(http.StatusOK, []byte("n\n1\n"))
}

func TestSlowRowsThatCompressWellPassAProxyWithAnIdleLimit(t *testing.T) {
	db := newDatabase(t, pgtest.URL(t))
	s := newService(t, download.Options{MaxRunning: 4})
	proxy := pgtest.NewProxy(t, s.server.URL)
	proxy.IdleLimit(5 * time.Second)
	const rows = 64 // of 1 KiB, for eight seconds
	sql := fmt.Sprintf("SELECT repeat('x', 1024) AS x, pg_sleep(0.125) FROM generate_series(1, %d)", rows)

	var clients sync.WaitGroup
	for i, c := range []struct {
		format   decant.Format
		encoding string
		maxAge   time.Duration
	}{{decant.XLSX, "gzip", 0}, {decant.CSV, "gzip", 0}, {decant.JSON, "identity", 0}, {decant.CSV, "identity", time.Hour}} {
		file, path := db.file(c.format, sql), fmt.Sprint("/", i)
		file.Key, file.MaxAge = "slow", c.maxAge
		s.serve(path, file)
		clients.Go(func() {
			req, _ := http.NewRequest(http.MethodGet, proxy.URL()+path, nil)
			req.Header.Set("Accept-Encoding", c.encoding)
			resp, err := s.client.Do(req)
			if err == nil {
				defer resp.Body.Close()
				_, err = io.Copy(io.Discard, resp.Body)
			}
			if err != nil {
				t.Errorf("%+v: %v", c, err)
			}
		})
	}
	clients.Wait()
	for range 4 {
		if o := s.outcome(); o.Status != http.StatusOK || o.Rows != rows {
			t.Errorf("the outcome is %+v", o)
		}
	}
}
