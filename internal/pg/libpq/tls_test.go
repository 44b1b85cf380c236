package libpq_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/internal/testing/testenv"
)

// authority makes a root, a server's certificate, and revocation lists as an
// administrator would.
const authority = `
printf '[ca]\ndefault_ca=c\n[c]\ndatabase=index\ndefault_md=sha256\n' >ca.cnf; : >index
new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
$new -subj /CN=root -keyout root.key -out root.crt
$new -subj /CN=other -keyout other.key -out other.crt
$new -subj /CN=server -keyout server.key -out server.crt -CA root.crt -CAkey root.key -addext subjectAltName=IP:127.0.0.1
ca='openssl ca -config ca.cnf -cert root.crt -keyfile root.key'
$ca -gencrl -crldays 1 -out clean.crl
$ca -gencrl -crl_lastupdate 20200101000000Z -crl_nextupdate 20200102000000Z -out expired.crl
openssl ca -config ca.cnf -cert other.crt -keyfile other.key -gencrl -crldays 1 -out other.crl
$ca -revoke server.crt
$ca -gencrl -crldays 1 -out revoked.crl
mkdir hashed; cp revoked.crl hashed; openssl rehash hashed
mkdir -p home/.postgresql; cp revoked.crl home/.postgresql/root.crl
`

func TestRevocationListsAndTLSVersions(t *testing.T) {
	testenv.Program(t, "openssl")
	dir := t.TempDir()
	script := exec.Command("sh", "-ec", authority)
	script.Dir = dir
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := make(map[string][]byte)
	for _, name := range []string{"server.crt", "server.key"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = content
	}
	database := pgtest.NewServer(t, &pgtest.Options{Settings: map[string]string{"ssl": "on"}, Files: files}).URL()
	t.Chdir(dir)

	check := func(keywords, want string) {
		t.Helper()
		got, err := ask(t, database+"&sslrootcert=root.crt&"+keywords, "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", keywords, got, want)
		}
	}
	for _, mode := range []string{"sslmode=require&", "sslmode=verify-ca&", "sslmode=verify-full&"} {
		check(mode+"sslcrl=clean.crl", "TLSv1.3")
		check(mode+"sslcrl=revoked.crl", "CN=server has been revoked")
	}
	const full = "sslmode=verify-full&"
	check(full+"ssl_max_protocol_version=TLSv1.2", "TLSv1.2")
	check(full+"sslcrldir=hashed", "has been revoked")
	check(full+"sslcrl=expired.crl", "missing or has expired")
	check(full+"sslcrl=other.crl", "missing or has expired")
	check(full+"sslcrl=root.crt", "holds none")
	t.Setenv("HOME", filepath.Join(dir, "home"))
	check(full, "has been revoked")
	t.Setenv("PGSSLCRL", "clean.crl")
	check(full, "TLSv1.3")
}
