package download

import "net"

// maxUnsent is how much the kernel may hold for a client beyond what is on its
// way there.
const maxUnsent = 128 << 10

// Listener returns l, with each TCP connection set to hold little unsent data.
// Serve downloads on it.
//
// Left alone, a connection's send buffer grows to megabytes and takes no more
// until much of it has drained. Each stalled client then holds that memory, and
// a slow but steady one passes for stalled. Fast clients lose nothing, as data
// that is on its way does not count. It has an effect on Linux and macOS.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
	return conn, err
}
