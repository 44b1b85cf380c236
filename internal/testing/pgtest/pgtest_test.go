package pgtest_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Wrap(m)) }

func exec(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, conn *pgx.Conn, expression, want string) {
	t.Helper()
	var got string
	if err := conn.QueryRow(t.Context(), "SELECT ("+expression+")::text").Scan(&got); err != nil {
		t.Fatal(err)
	}
	if got != want {
		t.Errorf("%s = %q, want %q", expression, got, want)
	}
}

func TestEachCallGivesAnEmptyDatabase(t *testing.T) {
	exec(t, pgtest.Connect(t), "CREATE TABLE t ()")
	if _, err := pgtest.Pool(t).Exec(t.Context(), "CREATE TABLE t ()"); err != nil {
		t.Error(err)
	}
	latin := pgtest.ConnectTo(t, pgtest.URLWith(t, "TEMPLATE template0 ENCODING 'LATIN1'"))
	expect(t, latin, "current_setting('server_encoding')", "LATIN1")
}

func TestPrivateServerKeepsItsDataAndPortThroughACrash(t *testing.T) {
	server := pgtest.NewServer(t, &pgtest.Options{Settings: map[string]string{"DateStyle": "German, DMY"}})
	conn := pgtest.ConnectTo(t, server.URL())
	expect(t, conn, "date '2024-03-01'", "01.03.2024")
	exec(t, conn, "CREATE TABLE kept AS SELECT 1; CREATE UNLOGGED TABLE lost AS SELECT 1")

	server.Stop()
	if conn.Ping(t.Context()) == nil {
		t.Error("a connection outlived its server")
	}
	server.Restart()
	expect(t, pgtest.ConnectTo(t, server.URL()), "SELECT count(*) FROM lost", "1")

	server.Crash()
	server.Restart()
	conn = pgtest.ConnectTo(t, server.URL())
	expect(t, conn, "SELECT count(*) FROM kept", "1")
	expect(t, conn, "SELECT count(*) FROM lost", "0") // only crash recovery empties it
}

func TestStandbyFollowsItsPrimary(t *testing.T) {
	primary := pgtest.NewServer(t, nil)
	standby := primary.Standby()
	exec(t, pgtest.ConnectTo(t, primary.URL()), "CREATE TABLE t AS SELECT 7 AS n")
	standby.CatchUp(primary)
	conn := pgtest.ConnectTo(t, standby.URL())
	expect(t, conn, "pg_is_in_recovery()", "true")
	expect(t, conn, "SELECT n FROM t", "7")
}

func TestTLSServerRefusesPlainConnections(t *testing.T) {
	url := pgtest.NewTLSServer(t).URL()
	expect(t, pgtest.ConnectTo(t, url), "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "true")
	_, err := pgx.Connect(t.Context(), strings.Replace(url, "verify-full", "disable", 1))
	if err == nil || !strings.Contains(err.Error(), "no encryption") {
		t.Errorf("a plain connection gave error %v", err)
	}
}

func TestPgBouncerSharesASessionOnlyInTransactionMode(t *testing.T) {
	for mode, want := range map[pgtest.PoolMode]string{pgtest.TransactionMode: "shared", pgtest.SessionMode: "own"} {
		url := pgtest.PgBouncer(t, pgtest.URL(t), mode) + "&default_query_exec_mode=exec"
		first, second := pgtest.ConnectTo(t, url), pgtest.ConnectTo(t, url)
		exec(t, first, "SET test.session = 'shared'")
		expect(t, second, "coalesce(current_setting('test.session', true), 'own')", want)
	}
}
