package download_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/server/store"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/table"
)

func openStore(t *testing.T, dir, lockURL string) *store.Store {
	lockDB, err := pgx.ParseConfig(lockURL)
	if err != nil {
		t.Fatal(err)
	}
	results, err := store.Open(t.Context(), store.Config{Location: dir, LockDB: lockDB, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(results.Close)
	return results
}

// newReplicas returns services that serve src at / and share it through dir.
func newReplicas(t *testing.T, n int, dir string, src table.Source) (replicas []*service) {
	lockURL := pgtest.URL(t)
	checkLeaks(t)
	for range n {
		s := addService(t, download.Options{Store: openStore(t, dir, lockURL)}, (*httptest.Server).Start)
		s.serve("/", shared("k", src))
		replicas = append(replicas, s)
	}
	return replicas
}

func TestReplicasRunOneQueryAndResumeEachOthersDownloads(t *testing.T) {
	gate := make(chan error)
	replicas := newReplicas(t, 4, t.TempDir(), gated(200, gate, 200))
	busy, idle := replicas[:3], replicas[3]
	var replies []func() *reply
	for _, s := range busy {
		for range 20 {
			replies = append(replies, s.later("/"))
		}
		s.await("its clients", func(n download.Stats) bool { return n.Clients == 20 })
	}
	close(gate)

	want := exported(t, decant.CSV, noise(400))
	etag := replies[0]().is(http.StatusOK, want).Header.Get("ETag")
	for _, wait := range replies[1:] {
		wait().is(http.StatusOK, want).has("ETag", etag)
	}
	idle.get("/", "Range", "bytes=300000-", "If-Range", etag).is(http.StatusPartialContent, want[300000:])
	if o := idle.outcome(); !o.Shared || o.Rows != 400 {
		t.Errorf("the outcome is %+v", o)
	}
	var queries int64
	for _, s := range replicas {
		queries += s.Stats().Queries
	}
	if queries != 1 {
		t.Errorf("%d queries ran", queries)
	}
}

func TestAReplicaWhoseStoreIsDownRunsItsOwnQuery(t *testing.T) {
	dir := t.TempDir()
	s := newReplicas(t, 1, dir, noise(5))[0]
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		s.get("/").is(http.StatusOK, exported(t, decant.CSV, noise(5)))
	}
	s.ranQueries(1)
}

// A keyRecorder is a Store that only notes what it is asked for.
type keyRecorder chan string

func (keys keyRecorder) Share(
	_ context.Context, key string, _ time.Duration, _ func(time.Time, io.Reader) error, _ func() (time.Time, io.Reader, int64, error),
) {
	keys <- key
}

// Never change this key: results that earlier releases stored are found by it.
func TestARequestHasTheSameKeyInEveryRelease(t *testing.T) {
	keys := make(keyRecorder, 1)
	s := addService(t, download.Options{Store: keys}, (*httptest.Server).Start)
	opts := &decant.ExportOptions{Delimiter: ';', Columns: map[string]table.Hints{"n": {NumberFormat: "0.0", Width: 9}}}
	src := table.FromSeq([]table.Column{{Name: "n"}}, func(func(table.Row, error) bool) {})
	s.serve("/", download.File{Source: src, Format: decant.CSV, Options: opts, Key: "k", MaxAge: time.Minute})
	s.get("/").is(http.StatusOK, []byte("\ufeffn\n"))

	want := sha256.Sum256([]byte(`1 "k" 60000000000 "csv" "Delimiter=59 Excel=true" "n" "NumberFormat=\"0.0\" Width=9"`))
	if got := <-keys; got != hex.EncodeToString(want[:]) {
		t.Errorf("the key is %s, want %x", got, want)
	}
}

// A oneKeyStore asks for the same key whatever the request.
type oneKeyStore struct{ download.Store }

func (s oneKeyStore) Share(
	ctx context.Context, _ string, maxAge time.Duration,
	load func(time.Time, io.Reader) error, build func() (time.Time, io.Reader, int64, error),
) {
	s.Store.Share(ctx, "orders", maxAge, load, build)
}

// Never rewrite testdata/v1: a new format needs a new version.
func TestAStoredResultOfVersion1IsServed(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	lockURL := pgtest.URL(t)
	checkLeaks(t)
	s := addService(t, download.Options{Store: oneKeyStore{openStore(t, dir, lockURL)}}, (*httptest.Server).Start)
	s.serve("/", download.File{Source: noise(1), Format: decant.CSV, Key: "k", MaxAge: math.MaxInt64})

	const etag = "000102030405060708090a0b0c0d0e0f"
	want := []byte("\ufeffid,city\n1,Zürich\n2,東京\n")
	r := s.get("/").is(http.StatusOK, want).has("ETag", `"`+etag+`"`, "Content-Length", fmt.Sprint(len(want)))
	age, _ := time.ParseDuration(r.Header.Get("Age") + "s")
	if taken := time.Now().Add(-age); taken.Sub(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).Abs() > patience {
		t.Errorf("by its Age it was taken at %v", taken)
	}
	if o := s.outcome(); o.Rows != 2 {
		t.Errorf("the outcome is %+v", o)
	}
	s.get("/", "Accept-Encoding", "gzip").gunzipped().is(http.StatusOK, want).has("ETag", `"`+etag+`-gzip"`)
	s.ranQueries(0)
}

func TestImportingDownloadLinksNoS3Client(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(deps), "internal/sys/spool") || strings.Contains(string(deps), "minio") {
		t.Errorf("go list gave %v and:\n%s", err, deps)
	}
}
