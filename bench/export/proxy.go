package export

import (
	"io"
	"net"
	"net/url"
	"time"
)

// startProxy starts a proxy on loopback that holds what each connection receives
// to a rate in bytes a second. It returns target with the proxy's address in it.
func startProxy(target string, rate float64) (proxied string, stop func(), err error) {
	return startProxyWith(target, func(client io.Writer) io.Writer { return &pacedWriter{w: client, rate: rate} })
}

// startProxyWith is startProxy for any way of passing bytes on to a client.
func startProxyWith(target string, toClient func(io.Writer) io.Writer) (proxied string, stop func(), err error) {
	u, err := url.Parse(target)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	go func(server string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server, toClient(client))
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String(), func() { _ = listener.Close() }, nil
}

// relay ends when either side does. The client then reports what went wrong.
func relay(client net.Conn, address string, toClient io.Writer) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.CopyBuffer(toClient, struct{ io.Reader }{server}, make([]byte, 128<<10))
}

// maxBurst is how much of its unused time a pacedWriter may make up.
const maxBurst = 10 * time.Millisecond

type pacedWriter struct {
	w    io.Writer
	rate float64
	due  time.Time // when what was written so far is paid for
}

func (p *pacedWriter) Write(b []byte) (int, error) {
	if earliest := time.Now().Add(-maxBurst); p.due.Before(earliest) {
		p.due = earliest
	}
	p.due = p.due.Add(time.Duration(float64(len(b)) / p.rate * float64(time.Second)))
	time.Sleep(time.Until(p.due))
	return p.w.Write(b)
}
