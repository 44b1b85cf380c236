//go:build linux || darwin

package download

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent ignores failure, since the connection works without the limit.
func limitUnsent(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
		})
	}
}
