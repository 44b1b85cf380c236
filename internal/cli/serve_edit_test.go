package cli_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

// post returns the last answer of any redirects, and its path.
func (p *replica) post(path, body string) (answer, at string, err error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(p.url+path, "text/csv", strings.NewReader(body))
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), response.Request.URL.Path, err
}

func TestAnUploadIsAppliedOnceThroughAKillWithReportsOnAStandby(t *testing.T) {
	primary := pgtest.NewServer(t, nil)
	standby := primary.Standby()
	f := newFleet(t, primary)
	// A trigger holds the apply for as long as the test holds advisory lock 1.
	f.exec(`CREATE TABLE notes (id serial PRIMARY KEY, note text);
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END $$;
		CREATE TRIGGER gate AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION gate()`)
	f.check(os.WriteFile(filepath.Join(f.reports, "notes.sql"), []byte("-- edit: notes\nTABLE notes"), 0o600))
	standby.CatchUp(f.server)
	flags := []string{"-d", standby.URL(), "--allow-edits", "--store", t.TempDir(), "--lock-db", f.server.URL()}

	out, err := decantIn(t, f.reports, append([]string{"serve", "--reports", ".", "--listen", "127.0.0.1:0"}, flags...)...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "--edit-db") {
		t.Fatalf("with only a standby it gave %v: %s", err, out)
	}
	flags = append(flags, "--edit-db", f.server.URL())

	doomed := f.start(flags...)
	_, upload, err := doomed.post("/reports/notes/uploads", "note\nonce\n")
	f.check(err)
	f.exec("SELECT pg_advisory_lock(1)")
	broken := make(chan error)
	go func() {
		_, _, err := doomed.post(upload+"/apply", "")
		broken <- err
	}()
	f.awaitWaiters(1)
	doomed.kill()
	if <-broken == nil {
		t.Fatal("the killed server answered")
	}
	f.exec("SELECT pg_advisory_unlock(1)")

	for _, repeated := range []bool{false, true} {
		next := f.start(flags...)
		answer, _, err := next.post(upload+"/apply", "")
		if err != nil || !strings.Contains(answer, `"applied":true`) || strings.Contains(answer, `"repeated":true`) != repeated {
			t.Errorf("got %s, %v", answer, err)
		}
		next.kill()
	}
	var rows int
	if f.check(f.admin.QueryRow(t.Context(), "SELECT count(*) FROM notes").Scan(&rows)); rows != 1 {
		t.Errorf("the table has %d rows", rows)
	}
}
