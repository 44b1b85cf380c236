package pgtest

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgtemp"
)

// patience bounds every wait. It is long because test machines are busy.
const patience = 2 * time.Minute

// Options change a private server: its Settings and InitdbArgs, above all.
type Options = pgtemp.Options

// A Server is a PostgreSQL that belongs to one test. Its methods fail that test
// on error, so call them from the test's goroutine.
type Server struct {
	t      testing.TB
	server *pgtemp.Server
	url    string
}

// NewServer starts a private server. The options may be nil.
func NewServer(t testing.TB, opts *Options) *Server {
	t.Helper()
	server, err := pgtemp.Start(t.Context(), opts)
	must(t, err)
	return adopt(t, server)
}

func adopt(t testing.TB, server *pgtemp.Server) *Server {
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Errorf("pgtest: %v", err)
		}
	})
	return &Server{t: t, server: server, url: server.URL()}
}

// URL returns the superuser's connection string. It is the same on every call,
// and after a restart.
func (s *Server) URL() string { return s.url }

// Version returns the server's major version.
func (s *Server) Version() int { return s.server.Version() }

// Log returns all that the server has logged.
func (s *Server) Log() string { return s.server.Log() }

// Stop shuts the server down in fast mode, and returns when it has gone.
func (s *Server) Stop() {
	s.t.Helper()
	must(s.t, s.server.Stop())
}

// Crash shuts the server down in immediate mode, and returns when it has gone.
func (s *Server) Crash() {
	s.t.Helper()
	must(s.t, s.server.Crash())
}

// Restart stops the server if it is running, and starts it on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	must(s.t, s.server.Restart(context.Background()))
}

// Standby starts a hot standby that streams from s and has all its data so far.
// It restarts s, so connect to s afterwards.
func (s *Server) Standby() *Server {
	s.t.Helper()
	standby, err := s.server.StartStandby(s.t.Context())
	must(s.t, err)
	return adopt(s.t, standby)
}

// CatchUp waits until the standby s has replayed all that primary has committed.
func (s *Server) CatchUp(primary *Server) {
	s.t.Helper()
	var position string
	must(s.t, execute(primary.URL(), "SELECT pg_current_wal_flush_lsn()::text", &position))
	await(s.t, "the standby to catch up", func() (done bool) {
		must(s.t, execute(s.URL(), "SELECT pg_last_wal_replay_lsn() >= '"+position+"'", &done))
		return done
	})
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("pgtest: gave up waiting for %s", what)
		}
	}
}

var databases atomic.Int64

func createDatabase(server *pgtemp.Server, options string) (name string, err error) {
	name = fmt.Sprintf("test_%d", databases.Add(1))
	return name, execute(server.URL(), "CREATE DATABASE "+name+" "+options)
}

// execute runs one statement on a connection of its own, and scans its row into
// results if there are any.
func execute(url, sql string, results ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if len(results) > 0 {
		return conn.QueryRow(ctx, sql).Scan(results...)
	}
	_, err = conn.Exec(ctx, sql)
	return err
}
