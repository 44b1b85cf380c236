package libpq_test

import (
	"net"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// dial connects to a listener of its own with the settings in keywords.
func dial(t *testing.T, keywords, network, address string) (net.Conn, error) {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	conn, err := parse(t, keywords).Base.DialFunc(t.Context(), network, listener.Addr().String())
	if err == nil {
		t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

func TestSocketOptionsAreSet(t *testing.T) {
	const all = "keepalives_idle=31 keepalives_interval=7 keepalives_count=4 tcp_user_timeout=9000"
	for _, c := range []struct {
		keywords            string
		level, option, want int
	}{
		{"", unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1},
		{"keepalives=0", unix.SOL_SOCKET, unix.SO_KEEPALIVE, 0},
		{all, unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, 31},
		{all, unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, 7},
		{all, unix.IPPROTO_TCP, unix.TCP_KEEPCNT, 4},
		{all, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, 9000},
	} {
		conn, err := dial(t, c.keywords, "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		raw, err := conn.(syscall.Conn).SyscallConn()
		if err != nil {
			t.Fatal(err)
		}
		err = raw.Control(func(fd uintptr) {
			if got, err := unix.GetsockoptInt(int(fd), c.level, c.option); err != nil || got != c.want {
				t.Errorf("%q: option %d is %d, %v; want %d", c.keywords, c.option, got, err, c.want)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRequirepeerChecksWhoListens(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{me.Username, "somebody-else"} {
		if _, err := dial(t, "requirepeer="+name, "unix", filepath.Join(t.TempDir(), "s")); (err == nil) != (name == me.Username) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
