package pgtest

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"
)

// A Direction is one way through a [Proxy], or both.
type Direction int

// The directions.
const (
	ToServer Direction = 1 << iota
	ToClient
	Both = ToServer | ToClient
)

// A Proxy is a loopback TCP proxy whose network fails on demand. Its methods
// may be called from any goroutine.
//
// Silence is that of a network that drops packets: nothing passes, not even the
// news that a side has closed, and what was sent arrives after [Proxy.Resume].
type Proxy struct {
	url      string
	target   string
	listener net.Listener
	workers  sync.WaitGroup

	mu        sync.Mutex
	changed   sync.Cond // wakes the pumps that wait to pass bytes
	flows     map[Direction]*flow
	links     map[*link]struct{}
	accepted  int
	refusing  bool
	idleLimit time.Duration
	cancelLag time.Duration
	turns     int
}

// A flow is the state of one direction, over all connections.
type flow struct {
	passed int64
	budget int64 // bytes left before silence, or unlimited
	rate   int   // bytes a second on each connection, or 0
}

const unlimited = -1

// A link is one client's connection and its connection to the server.
type link struct {
	client, server net.Conn
	active         time.Time // when bytes last passed
	last           Direction // in which they did
	silent         bool      // until Resume
	severed        bool      // for good
	closed         bool
}

// NewProxy starts a proxy in front of the host and port of a URL, whatever its
// scheme.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	u, err := url.Parse(target)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &Proxy{
		target:   u.Host,
		listener: listener,
		flows:    map[Direction]*flow{ToServer: {budget: unlimited}, ToClient: {budget: unlimited}},
		links:    map[*link]struct{}{},
	}
	u.Host = p.Addr()
	p.url = u.String()
	p.changed.L = &p.mu

	done := make(chan struct{})
	p.workers.Go(p.accept)
	p.workers.Go(func() { p.closeIdle(done) })
	t.Cleanup(func() {
		close(done)
		_ = listener.Close()
		p.Refuse()
		p.Cut()
		p.workers.Wait()
	})
	return p
}

// URL returns the target's URL with the proxy's address in it.
func (p *Proxy) URL() string { return p.url }

// Addr returns the host and port on which the proxy listens.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Silence stops all bytes in a direction, on present and future connections.
func (p *Proxy) Silence(dir Direction) { p.SilenceAfter(dir, 0) }

// SilenceAfter lets exactly n more bytes pass in a direction, counted over all
// connections, and then silences it.
func (p *Proxy) SilenceAfter(dir Direction, n int64) {
	p.eachFlow(dir, func(f *flow) { f.budget = n })
}

// SilencePresent silences the present connections both ways, as a firewall that
// has forgotten them does. New connections work.
func (p *Proxy) SilencePresent() {
	p.eachLink(func(l *link) { l.silent = true })
}

// Silent reports whether a direction has gone silent; for [Both], whether either has.
func (p *Proxy) Silent(dir Direction) (silent bool) {
	p.eachFlow(dir, func(f *flow) { silent = silent || f.budget == 0 })
	return silent
}

// Refuse closes each new connection at once. Present ones go on.
func (p *Proxy) Refuse() {
	p.update(func() { p.refusing = true })
}

// Resume ends every silence and refusal.
func (p *Proxy) Resume() {
	p.update(func() { p.refusing = false })
	p.eachLink(func(l *link) { l.silent = false })
	p.SilenceAfter(Both, unlimited)
}

// Cut closes both sides of the present connections.
func (p *Proxy) Cut() { p.eachLink(p.close) }

// CutClients closes the clients' side of the present connections. The server
// is not told, until a later [Proxy.Cut].
func (p *Proxy) CutClients() {
	p.eachLink(func(l *link) { l.severed = true; _ = l.client.Close() })
}

// CutServers closes the server's side of the present connections. The clients
// are not told, until a later [Proxy.Cut].
func (p *Proxy) CutServers() {
	p.eachLink(func(l *link) { l.severed = true; _ = l.server.Close() })
}

// Throttle limits each connection to a rate in a direction. Zero lifts the limit.
func (p *Proxy) Throttle(dir Direction, bytesPerSecond int) {
	p.eachFlow(dir, func(f *flow) { f.rate = bytesPerSecond })
}

// IdleLimit closes both sides of any connection that passes no byte for d, as a
// load balancer does. Zero lifts the limit.
func (p *Proxy) IdleLimit(d time.Duration) {
	p.update(func() { p.idleLimit = d })
}

// DelayCancels acknowledges each cancel request at once, and passes it on after
// d. It needs connections without TLS.
func (p *Proxy) DelayCancels(d time.Duration) {
	p.update(func() { p.cancelLag = d })
}

// Bytes returns how many bytes have passed in a direction.
func (p *Proxy) Bytes(dir Direction) (n int64) {
	p.eachFlow(dir, func(f *flow) { n += f.passed })
	return n
}

// RoundTrips returns how often a client has sent bytes first, or after an answer.
func (p *Proxy) RoundTrips() (n int) {
	p.update(func() { n = p.turns })
	return n
}

// Connections returns how many connections are open, and how many there have been.
func (p *Proxy) Connections() (open, total int) {
	p.update(func() { open, total = len(p.links), p.accepted })
	return open, total
}

func (p *Proxy) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *Proxy) eachFlow(dir Direction, visit func(*flow)) {
	p.update(func() {
		for d, f := range p.flows {
			if dir&d != 0 {
				visit(f)
			}
		}
	})
}

func (p *Proxy) eachLink(visit func(*link)) {
	p.update(func() {
		for l := range p.links {
			visit(l)
		}
	})
}

// close ends a link. The caller holds the lock.
func (p *Proxy) close(l *link) {
	l.closed = true
	_ = l.client.Close()
	_ = l.server.Close()
	delete(p.links, l)
}

func (p *Proxy) closeIdle(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case now := <-time.After(20 * time.Millisecond):
			p.eachLink(func(l *link) {
				if p.idleLimit > 0 && now.Sub(l.active) > p.idleLimit {
					p.close(l)
				}
			})
		}
	}
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.workers.Go(func() { p.serve(client) })
	}
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.DialTimeout("tcp", p.target, patience)
	if err != nil {
		_ = client.Close()
		return
	}
	if p.delayCancel(client, server) {
		return
	}
	l := &link{client: client, server: server, active: time.Now()}
	p.update(func() {
		if p.refusing {
			p.close(l)
			return
		}
		p.links[l] = struct{}{}
		p.accepted++
	})
	var pumps sync.WaitGroup
	pumps.Go(func() { p.pump(l, ToServer, server, client) })
	pumps.Go(func() { p.pump(l, ToClient, client, server) })
	pumps.Wait()
	p.update(func() { p.close(l) })
}

// delayCancel does the work of DelayCancels, and reports whether the client had
// come to cancel. If not, it passes on the bytes that told it so.
func (p *Proxy) delayCancel(client, server net.Conn) bool {
	var lag time.Duration
	p.update(func() { lag = p.cancelLag })
	if lag == 0 {
		return false
	}
	const cancelRequestCode = 80877102
	first := make([]byte, 1024)
	n, _ := io.ReadAtLeast(client, first, 8)
	cancels := binary.BigEndian.Uint32(first[4:]) == cancelRequestCode
	if cancels {
		_ = client.Close()
		time.Sleep(lag)
		defer server.Close()
	}
	_, _ = server.Write(first[:n])
	return cancels
}

// pump carries one direction of a link until it ends.
func (p *Proxy) pump(l *link, dir Direction, dst, src net.Conn) {
	buf := make([]byte, 32<<10)
	for {
		n, err := src.Read(buf)
		for data := buf[:n]; len(data) > 0; {
			allowed, pause, open := p.admit(l, dir, len(data))
			if !open {
				return
			}
			time.Sleep(pause)
			if _, err := dst.Write(data[:allowed]); err != nil {
				p.admit(l, Both&^dir, 0) // the news travels back
				p.update(func() { p.close(l) })
				return
			}
			data = data[allowed:]
		}
		if err != nil {
			p.admit(l, dir, 0)
			if tcp, ok := dst.(*net.TCPConn); !ok || !errors.Is(err, io.EOF) || tcp.CloseWrite() != nil {
				p.update(func() { p.close(l) })
			}
			return
		}
	}
}

// admit waits until a link can carry something in a direction, or is closed. It
// returns how many of n bytes may pass, and how long they take.
func (p *Proxy) admit(l *link, dir Direction, n int) (allowed int, pause time.Duration, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.flows[dir]
	for !l.closed && (l.silent || l.severed || f.budget == 0) {
		p.changed.Wait()
	}
	if l.closed {
		return 0, 0, false
	}
	if f.rate > 0 {
		const stepsPerSecond = 50
		n = min(n, max(1, f.rate/stepsPerSecond))
	}
	if f.budget != unlimited {
		n = int(min(int64(n), f.budget))
		f.budget -= int64(n)
	}
	if f.rate > 0 {
		pause = time.Duration(n) * time.Second / time.Duration(f.rate)
	}
	f.passed += int64(n)
	if n > 0 {
		if dir == ToServer && l.last != ToServer {
			p.turns++
		}
		l.last = dir
	}
	l.active = time.Now()
	return n, pause, true
}
