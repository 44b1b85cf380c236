package pgtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/pg/pgtemp"
	"github.com/decant-db/decant/internal/testing/testenv"
)

// A PoolMode says for how long PgBouncer lends a client a server connection.
type PoolMode string

// The pool modes.
const (
	TransactionMode PoolMode = "transaction"
	SessionMode     PoolMode = "session"
)

const pgBouncerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
logfile = pgbouncer.log
max_client_conn = 500
pool_mode = %s
%s
`

// PgBouncer starts a real PgBouncer in front of the server at target, and
// returns target with PgBouncer's address in it. Each setting is a line for the
// [pgbouncer] section, such as "default_pool_size = 1". The test is skipped
// when PgBouncer is not installed.
func PgBouncer(t testing.TB, target string, mode PoolMode, settings ...string) string {
	t.Helper()
	program := testenv.Program(t, "pgbouncer")
	u, err := url.Parse(target)
	must(t, err)
	port, err := pgtemp.FreePort()
	must(t, err)
	box, err := pgtemp.NewSandbox()
	must(t, err)
	t.Cleanup(func() { must(t, box.Close()) })

	password, _ := u.User.Password()
	must(t, box.WriteFile("users.txt", fmt.Appendf(nil, "%q %q\n", u.User.Username(), password)))
	must(t, box.WriteFile("pgbouncer.ini",
		fmt.Appendf(nil, pgBouncerConfig, u.Hostname(), u.Port(), port, mode, strings.Join(settings, "\n"))))

	ctx, stop := context.WithCancel(context.Background())
	cmd := box.Command(ctx, program, "pgbouncer.ini")
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		stop()
		<-exited
	})

	await(t, "PgBouncer to start", func() bool {
		log, _ := os.ReadFile(box.Path("pgbouncer.log"))
		select {
		case <-exited:
			t.Fatalf("pgtest: PgBouncer exited; check its settings %q\n%s", settings, log)
		default:
		}
		return strings.Contains(string(log), "process up")
	})
	u.Host = fmt.Sprintf("127.0.0.1:%d", port)
	return u.String()
}
