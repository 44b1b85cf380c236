//go:build unix

package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func (f *fleet) write(name, content string) {
	f.t.Helper()
	f.check(os.WriteFile(filepath.Join(f.reports, name), []byte(content), 0o600))
}

// signal sends a signal, and waits for the log to show its effect.
func (f *fleet) signal(p *replica, signal os.Signal, effect string) {
	f.t.Helper()
	f.check(p.cmd.Process.Signal(signal))
	f.await(effect, func() bool { return strings.Contains(p.log(), effect) })
}

func (r replicaReply) want(t *testing.T, status int, text string) {
	t.Helper()
	if r.err != nil || r.status != status || !strings.Contains(string(r.body), text) {
		t.Errorf("got %d, %v and %.200q; want %d and %q", r.status, r.err, r.body, status, text)
	}
}

func TestServeFromStartToStop(t *testing.T) {
	f := newFleet(t, pgtest.NewServer(t, nil))
	spool := t.TempDir()
	f.write("word.sql", "SELECT 'first'")
	p := f.start("-d", f.server.URL(), "--max-memory", "0", "--temp-dir", spool)

	t.Log("SIGHUP reloads, and keeps the old set if the new one is bad.")
	f.write("word.sql", "SELECT\nnope")
	f.signal(p, syscall.SIGHUP, "word.sql:2:")
	p.get("/reports/word.csv").want(t, http.StatusOK, "first")
	f.write("word.sql", "SELECT 'second'")
	f.signal(p, syscall.SIGHUP, "msg=reloaded")
	p.get("/reports/word.csv").want(t, http.StatusOK, "second")

	t.Log("The very first download after a restart of the database works.")
	f.server.Restart()
	p.get("/reports/word.csv").want(t, http.StatusOK, "second")
	f.admin = pgtest.ConnectTo(t, f.server.URL())

	t.Log("SIGTERM lets a download that is half done finish.")
	f.exec("SELECT pg_advisory_lock(1)")
	reply := make(chan replicaReply, 1)
	go func() { reply <- p.get(noisePath("last")) }()
	f.awaitWaiters(1)
	f.await("the spool to reach the disk", func() bool {
		return !strings.Contains(string(p.get("/metrics").body), "decant_spool_disk_bytes 0\n")
	})
	if names, err := os.ReadDir(spool); err != nil || len(names) > 0 {
		t.Errorf("a crash now would leave %v, %v", names, err)
	}
	f.signal(p, syscall.SIGTERM, "msg=stopping downloads=1")
	f.exec("SELECT pg_advisory_unlock(1)")
	f.sameWholeFile([]chan replicaReply{reply})
	f.check(p.cmd.Wait())
}

func TestServeTakesItsTokenAndCertificateFromFiles(t *testing.T) {
	f := &fleet{t: t, reports: t.TempDir()}
	certificate, key := pgtest.SelfSigned(t)
	for name, content := range map[string]string{"one.sql": "SELECT 1 AS one", "cert": string(certificate), "key": string(key), "token": "from-file\n"} {
		f.write(name, content)
	}
	database := pgtest.URL(t)
	t.Setenv("DECANT_TOKEN", "from-environment")

	plain := f.start("-d", database)
	plain.get("/reports/one.csv").want(t, http.StatusUnauthorized, "token")
	plain.get("/reports/one.csv", "Authorization", "Bearer from-environment").want(t, http.StatusOK, "one")

	secure := f.start("-d", database, "--token-file", "token", "--tls-cert", "cert", "--tls-key", "key")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	for token, status := range map[string]int{"from-file": http.StatusOK, "from-environment": http.StatusUnauthorized} {
		response, err := client.Get(strings.Replace(secure.url, "https://", "https://me:"+token+"@", 1) + "/reports/one.csv")
		f.check(err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		replicaReply{status: response.StatusCode, body: body, err: err}.want(t, status, "")
	}
}

func TestTheDemoServesItsSamplesUntilCtrlC(t *testing.T) {
	f := &fleet{t: t, reports: t.TempDir()}
	p := f.run("demo", "--serve", "--rows", "25", "--listen", "127.0.0.1:0")
	p.get("/").want(t, http.StatusOK, "Top customers")
	p.get("/reports/orders.jsonl").want(t, http.StatusOK, `{"id":25,`)
	p.get("/reports/price-list").want(t, http.StatusOK, "Upload changes")
	_, _, err := p.post("/reports/price-list/apply", "SKU,Product,Category,Price\nT-205,Mint,Tea,3.10\n")
	f.check(err)
	p.get("/reports/price-list.csv").want(t, http.StatusOK, "T-205,Mint,Tea,3.10")
	f.signal(p, os.Interrupt, "msg=stopping")
	f.check(p.cmd.Wait())
}
