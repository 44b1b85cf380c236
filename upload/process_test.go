package upload_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/table"
	"github.com/decant-db/decant/upload"
)

// These variables make the test program a service, which can be killed and measured.
const childDatabase, childStore = "UPLOAD_TEST_DATABASE", "UPLOAD_TEST_STORE"

// serveAsChild prints its URL, and serves until its standard input ends.
func serveAsChild(database, store string) {
	db, err := pgxpool.New(context.Background(), database)
	if err != nil {
		log.Fatal(err)
	}
	uploads, err := upload.New(upload.Dir(store), &upload.Options{MaxRunning: 4})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	go func() {
		log.Fatal(http.Serve(listener, uploads.Handler(func(r *http.Request) (upload.Target, error) { return shopTarget(db, r) })))
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// startChild points the client at a new process.
func (c *client) startChild(store string) *os.Process {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), childDatabase+"="+c.db.Config().ConnString(), childStore+"="+store), os.Stderr
	stdin, err := cmd.StdinPipe()
	must(c.t, err)
	stdout, err := cmd.StdoutPipe()
	must(c.t, err)
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(c.t, err)
	c.url = strings.TrimSpace(url)
	return cmd.Process
}

func TestAKeyHoldsThroughAKillDuringTheCommit(t *testing.T) {
	c, store := newClient(t, pgtest.URL(t)), t.TempDir()
	// A deferred trigger holds the commit at a gate.
	c.exec(`ALTER TABLE secret_prices DROP CONSTRAINT secret_key;
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql SET client_connection_check_interval = 0
			AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON secret_prices INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION gate()`)
	gate := pgtest.ConnectTo(t, c.db.Config().ConnString())
	const committing = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory' AND query ILIKE 'commit'"

	child := c.startChild(store)
	for _, shop := range []string{"committed", "aborted"} {
		_, err := gate.Exec(t.Context(), "SELECT pg_advisory_lock(1)")
		must(t, err)
		first := make(chan *reply)
		go func() { first <- c.send("?shop="+shop, "sku\nA\n", "Idempotency-Key", "k") }()
		eventually(t, "the commit", func() bool { return c.value("SELECT count(*) "+committing) == "1" })
		must(t, child.Kill())
		if r := <-first; r.err == nil {
			t.Fatalf("the killed service answered %s", r.body)
		}
		if shop == "aborted" {
			c.exec("SELECT pg_terminate_backend(pid, 60000) " + committing)
		}
		_, err = gate.Exec(t.Context(), "SELECT pg_advisory_unlock(1)")
		must(t, err)

		child = c.startChild(store)
		if r := c.send("?shop="+shop, "sku\nA\n", "Idempotency-Key", "k").is(http.StatusOK, ""); r.Repeated != (shop == "committed") || r.Inserted != 1 {
			t.Errorf("after the first was %s, the retry gave %s", shop, r.body)
		}
	}
	c.hasRows("aborted A, committed A")
}

func TestAHundredUploadsAtOnceFitIn128MB(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); runtime.GOOS != "linux" || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("it reads Linux's account of a process, which the race detector inflates")
	}
	const uploads, rows = 100, 8000
	var file strings.Builder
	columns := []table.Column{{Name: "SKU", Kind: table.KindText}, {Name: "Price", Kind: table.KindInt}, {Name: "Since", Kind: table.KindText}}
	_, err := decant.Export(t.Context(), &file, decant.XLSX, table.FromSeq(columns, func(yield func(table.Row, error) bool) {
		for i := 0; i < rows && yield(table.Row{table.Text(fmt.Sprint("A-", i)), table.Int(int64(i + 1)), table.Text("2025-01-31")}, nil); i++ {
			continue
		}
	}), nil)
	must(t, err)

	c := newClient(t, pgtest.URL(t))
	c.exec("ALTER TABLE secret_prices DROP CONSTRAINT secret_key")
	child := c.startChild(t.TempDir())
	replies := make([]*reply, uploads)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = c.send(fmt.Sprint("?shop=", i), file.String(), "Idempotency-Key", "k") })
	}
	all.Wait()
	for _, r := range replies {
		r.is(http.StatusOK, "")
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", child.Pid))
	must(t, err)
	var peak int
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(after, &peak)
	must(t, err)
	t.Logf("the peak was %d MB", peak<<10/1e6)
	if got := c.value("SELECT count(*) FROM secret_prices"); peak<<10 > 128e6 || got != fmt.Sprint(uploads*rows) {
		t.Errorf("%s rows took %d kB", got, peak)
	}
}
