package pgtest_test

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

// newProxy returns a proxy, and a function that gives both ends of a new
// connection through it.
func newProxy(t *testing.T) (*pgtest.Proxy, func() (client, server net.Conn)) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	proxy := pgtest.NewProxy(t, "tcp://"+listener.Addr().String())
	return proxy, func() (client, server net.Conn) {
		_, before := proxy.Connections()
		if client, err = net.Dial("tcp", proxy.Addr()); err != nil {
			t.Fatal(err)
		}
		if server, err = listener.Accept(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { client.Close(); server.Close() })
		for total := before; total == before; _, total = proxy.Connections() {
			time.Sleep(time.Millisecond)
		}
		return client, server
	}
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}

func read(conn net.Conn, n int, wait time.Duration) (string, error) {
	_ = conn.SetReadDeadline(time.Now().Add(wait))
	buf := make([]byte, n)
	n, err := io.ReadFull(conn, buf)
	return string(buf[:n]), err
}

func receives(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	if got, err := read(conn, len(want), time.Minute); got != want {
		t.Fatalf("received %q and error %v, want %q", got, err, want)
	}
}

func hearsNothing(t *testing.T, conn net.Conn) {
	t.Helper()
	if got, err := read(conn, 1, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("received %q and error %v, want silence", got, err)
	}
}

func isClosed(t *testing.T, conn net.Conn) {
	t.Helper()
	if got, err := read(conn, 1, time.Minute); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("received %q and error %v, want a closed connection", got, err)
	}
}

func TestProxyCarriesPostgreSQL(t *testing.T) {
	expect(t, pgtest.ConnectTo(t, pgtest.NewProxy(t, pgtest.URL(t)).URL()), "1 + 1", "2")
}

func TestProxyGoesSilentAfterExactlyNBytesAndLosesNone(t *testing.T) {
	proxy, dial := newProxy(t)
	client, server := dial()
	proxy.SilenceAfter(pgtest.ToClient, 3)
	send(t, server, "abcdef")
	receives(t, client, "abc")
	send(t, client, "up")
	receives(t, server, "up")
	server.Close()
	hearsNothing(t, client)
	if !proxy.Silent(pgtest.ToClient) || proxy.Silent(pgtest.ToServer) || proxy.Bytes(pgtest.Both) != 5 {
		t.Errorf("the proxy misreports its state after %d bytes", proxy.Bytes(pgtest.Both))
	}
	proxy.Resume()
	receives(t, client, "def")
	isClosed(t, client)
}

func TestProxyCanSilenceOnlyThePresentConnections(t *testing.T) {
	proxy, dial := newProxy(t)
	oldClient, oldServer := dial()
	proxy.SilencePresent()
	client, server := dial()
	send(t, oldClient, "old")
	send(t, client, "new")
	receives(t, server, "new")
	hearsNothing(t, oldServer)
}

func TestProxyCutsOneSideWithoutTellingTheOther(t *testing.T) {
	proxy, dial := newProxy(t)
	client, server := dial()
	proxy.CutServers()
	isClosed(t, server)
	hearsNothing(t, client)
	proxy.Cut()
	isClosed(t, client)

	client, server = dial()
	proxy.CutClients()
	isClosed(t, client)
	hearsNothing(t, server)
}

func TestProxyThrottlesAndClosesIdleConnections(t *testing.T) {
	proxy, dial := newProxy(t)
	client, server := dial()
	proxy.Throttle(pgtest.ToServer, 1000)
	start, text := time.Now(), strings.Repeat("x", 200)
	send(t, client, text)
	receives(t, server, text)
	if elapsed := time.Since(start); elapsed < 200*time.Millisecond {
		t.Errorf("200 bytes passed in %v at 1000 a second", elapsed)
	}
	proxy.IdleLimit(50 * time.Millisecond)
	isClosed(t, client)
	isClosed(t, server)
}
