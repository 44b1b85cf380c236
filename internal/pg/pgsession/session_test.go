package pgsession_test

import (
	"errors"
	"testing"

	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/testing/pgtest"
)

// Reading and cancelling are tested through package pgrows.

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestCommitInsideACallersTransactionKeepsTheWorkButNotThePins(t *testing.T) {
	conn := pgtest.Connect(t)
	if _, err := conn.Exec(t.Context(), "BEGIN; SET LOCAL DateStyle = 'German'; SET LOCAL TimeZone = 'Europe/Oslo'"); err != nil {
		t.Fatal(err)
	}
	session, err := pgsession.Begin(t.Context(), conn, pgsession.ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		session.Pin("Asia/Tokyo"),
		session.Exec("CREATE TABLE t AS SELECT timestamptz '2024-07-01 00:00Z'::text AS inside"),
		session.Commit(),
		session.Close(),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var got string
	err = conn.QueryRow(t.Context(), "SELECT inside || ' ' || inside::timestamptz FROM t").Scan(&got)
	if want := "2024-07-01 09:00:00+09 01.07.2024 02:00:00 CEST"; err != nil || got != want || conn.PgConn().TxStatus() != 'T' {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestCloseGivesUpOnARollbackThatIsNeverAnswered(t *testing.T) {
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	pool := pgtest.PoolTo(t, proxy.URL())
	session, err := pgsession.Begin(t.Context(), pool, pgsession.ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	proxy.SilencePresent()
	if err := session.Close(); !errors.Is(err, pgsession.ErrLost) || !session.Conn.IsClosed() {
		t.Errorf("got %v; the connection is closed: %t", err, session.Conn.IsClosed())
	}
	proxy.Resume()
	if err := pool.Ping(t.Context()); err != nil {
		t.Errorf("the pool kept the broken connection: %v", err)
	}
}

func TestLocationIsKnownOnlyWhereGoAndTheServerAgree(t *testing.T) {
	conn := pgtest.Connect(t)
	for zone, known := range map[string]bool{"UTC": true, "Asia/Tokyo": true, "+09:00": false} {
		session, err := pgsession.Begin(t.Context(), conn, pgsession.ReadOnly)
		if err != nil {
			t.Fatal(err)
		}
		if err := session.Pin(zone); err != nil {
			t.Fatal(err)
		}
		if location, err := session.Location(); err != nil || (location != nil) != known {
			t.Errorf("%s: got %v, %v", zone, location, err)
		}
		if err := session.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
