// Package pgtest gives tests a real PostgreSQL.
//
// Most tests need only a database of their own on the package's shared server,
// which starts on first use:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//
//	conn := pgtest.Connect(t) // or pgtest.Pool(t), or pgtest.URL(t)
//
// A test that changes settings, or stops the server, takes a private one from
// [NewServer]. [Server.Standby], [NewTLSServer] and [PgBouncer] give the other
// set-ups that users have, and [NewProxy] gives a network that fails on demand.
//
// Everything is released when its test ends. A server holds no goroutine, so it
// does not disturb a leak check.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/decant-db/decant/internal/pg/pgtemp"
)

// M runs a package's tests. A [*testing.M] is one.
type M interface{ Run() int }

// Main runs the tests, removes the shared server and exits.
func Main(m M) { os.Exit(Run(m)) }

// Run is [Main], but returns the exit code.
func Run(m M) int {
	code := m.Run()
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		if err := shared.server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			code = max(code, 1)
		}
		shared.server = nil
	}
	return code
}

// Wrap adds the shared server's removal to m, for a function that takes over
// TestMain:
//
//	goleak.VerifyTestMain(pgtest.Wrap(m))
//	testscript.Main(pgtest.Wrap(m), commands)
func Wrap(m M) M { return wrapped{m} }

type wrapped struct{ m M }

func (w wrapped) Run() int { return Run(w.m) }

var shared struct {
	sync.Mutex
	server *pgtemp.Server
	err    error
}

func sharedServer() (*pgtemp.Server, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil && shared.err == nil {
		shared.server, shared.err = pgtemp.Start(context.Background(), nil)
	}
	return shared.server, shared.err
}

// URL returns the superuser's connection string for a new, empty database on
// the shared server. Each call gives another database.
func URL(t testing.TB) string {
	t.Helper()
	return URLWith(t, "")
}

// URLWith is [URL] with options for CREATE DATABASE, such as
// "TEMPLATE template0 ENCODING 'LATIN1'".
func URLWith(t testing.TB, options string) string {
	t.Helper()
	server, err := sharedServer()
	must(t, err)
	name, err := createDatabase(server, options)
	must(t, err)
	t.Cleanup(func() {
		if err := execute(server.URL(), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			t.Logf("pgtest: %v", err) // it goes with the server anyway
		}
	})
	return server.DatabaseURL(name)
}

// ExampleURL is [URL] for runnable examples, which have no [testing.TB]. It
// panics on failure, and the database lasts as long as the shared server.
func ExampleURL() string {
	server, err := sharedServer()
	if err != nil {
		panic(err)
	}
	name, err := createDatabase(server, "")
	if err != nil {
		panic(err)
	}
	return server.DatabaseURL(name)
}

// Connect returns a connection to a new, empty database.
func Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	return ConnectTo(t, URL(t))
}

// ConnectTo returns a connection that is closed when the test ends.
func ConnectTo(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_ = conn.Close(ctx) // the test may have broken it on purpose
	})
	return conn
}

// Pool returns a pool of connections to a new, empty database.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return PoolTo(t, URL(t))
}

// PoolTo returns a pool that is closed when the test ends.
func PoolTo(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := pgxpool.New(context.Background(), url)
	must(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
