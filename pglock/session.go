package pglock

import (
	"context"
	"sync"
	"time"
)

const (
	// goodbyeTimeout bounds the wait for a backend to exit when it is told to.
	goodbyeTimeout = 2 * time.Second
	// cancelInterval spaces the cancels sent to a waiting backend. One that
	// overtakes its statement is ignored, so it may have to be repeated.
	cancelInterval = 100 * time.Millisecond
)

// A session is one connection, seen as a lease. It ends once and for good, and
// all its locks end with it.
//
// It has two goroutines: one always has a read pending, and the other keeps
// time. No I/O happens under mu or on the way to a deadline, so nothing that
// the network does can keep a holder from learning of its loss.
type session struct {
	conn  *conn
	lease time.Duration
	// spare marks a connection for one lock. It sends no heartbeats while it holds
	// nothing, so one that is not used again ends by itself.
	spare bool

	ended   chan struct{} // closed when cause is set
	vacated chan struct{} // closed when the session has ended and every holder has unlocked
	hungUp  chan struct{} // closed when nothing more can be read
	closed  chan struct{} // closed when the connection and both goroutines are gone

	mu      sync.Mutex
	cause   error     // ErrClosed or a *lostError; nil while the session lives
	renewed time.Time // when the last answered statement was sent
	locks   map[*Lock]struct{}
	traffic
}

func newSession(c *conn, lease time.Duration, spare bool) *session {
	return &session{
		conn:    c,
		lease:   lease,
		spare:   spare,
		ended:   make(chan struct{}),
		vacated: make(chan struct{}),
		hungUp:  make(chan struct{}),
		closed:  make(chan struct{}),
		renewed: c.leasedAt,
		locks:   make(map[*Lock]struct{}),
		traffic: traffic{holds: make(map[key]int)},
	}
}

// margin is how long before the server the session gives up on its lease. It is
// also the interval between heartbeats.
func (s *session) margin() time.Duration { return s.lease / 4 }

// run serves the session until it ends or closing is closed, and then closes
// its connection. The caller closes s.closed.
func (s *session) run(closing <-chan struct{}) {
	go s.readReplies()
	s.keepTime(closing)
	s.linger(closing)
	s.hangUp()
}

func (s *session) readReplies() {
	defer close(s.hungUp)
	var r reply
	for {
		if err := s.conn.read(&r); err != nil {
			s.lose(err)
			return
		}
		s.send(s.receive(&r))
	}
}

// keepTime returns when the session has ended.
func (s *session) keepTime(closing <-chan struct{}) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-s.ended:
			return
		case <-closing:
			s.mu.Lock()
			s.endLocked(ErrClosed)
			s.mu.Unlock()
		case <-timer.C:
			heartbeat, next := s.tick()
			timer.Reset(next)
			if heartbeat != nil {
				go s.send(heartbeat)
			}
		}
	}
}

// tick ends the session if its lease has run out. It returns a heartbeat if one
// is due, and how soon to look again.
func (s *session) tick() (heartbeat []byte, next time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waitingLocked() {
		return nil, s.margin() // the server's idle timer is not running either
	}
	left := s.checkLeaseLocked()
	if due := s.margin() - time.Since(s.renewed); due > 0 {
		return nil, due
	}
	return s.nextLocked(), min(left, s.margin())
}

func (s *session) heartbeatDueLocked() bool {
	return (!s.spare || len(s.holds) > 0) && time.Since(s.renewed) >= s.margin()
}

// checkLeaseLocked returns how much longer the locks can be trusted, and ends
// the session if that is no time at all.
//
// The server starts its idle timer after it has received a statement, so it
// keeps the session for at least a lease from when that statement was sent.
func (s *session) checkLeaseLocked() time.Duration {
	left := s.lease - s.margin() - time.Since(s.renewed)
	if left <= 0 {
		s.endLocked(&lostError{errExpired})
	}
	return left
}

// lose ends the session, unless it has ended already.
func (s *session) lose(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLocked(&lostError{reason})
}

// dismiss ends a session that holds nothing, and gives its backend a moment to go.
func (s *session) dismiss() {
	s.lose(errDismissed)
	select {
	case <-s.closed:
	case <-time.After(withdrawTimeout):
	}
}

// lastsARequest reports whether an idle spare has a margin of its lease left,
// in which to be answered.
func (s *session) lastsARequest() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause == nil && s.checkLeaseLocked() >= s.margin()
}

func (s *session) endLocked(cause error) {
	if s.cause != nil {
		return
	}
	s.cause = cause
	for l := range s.locks {
		l.cancel(cause)
		l.manager.gates.leave(l.key)
	}
	if len(s.locks) == 0 {
		close(s.vacated)
	}
	s.failAllLocked()
	close(s.ended)
}

// err returns why the session ended, or nil.
func (s *session) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cause
}

// attach ties a granted lock to the session. From then until detach, the
// session's end cancels the lock and leaves its gate.
func (s *session) attach(l *Lock) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkLeaseLocked() // the process may have been paused since the grant
	if s.cause == nil {
		s.locks[l] = struct{}{}
	}
	return s.cause
}

// detach undoes attach. It returns the session's cause if the lock had ended
// with the session.
func (s *session) detach(l *Lock) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.locks, l)
	if s.cause != nil && len(s.locks) == 0 {
		close(s.vacated)
	}
	return s.cause
}

// linger gives the holders of lost locks their margin in which to stop. The
// server may only be slow, and then closing would free their locks at once.
func (s *session) linger(closing <-chan struct{}) {
	timer := time.NewTimer(s.margin())
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.vacated:
	case <-s.hungUp:
	case <-closing:
	}
}

// hangUp tells the backend to exit and waits for it to close the connection,
// which it does only after it has freed its locks.
func (s *session) hangUp() {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTimeout)
	defer cancel()
	context.AfterFunc(ctx, s.conn.close)
	defer s.conn.close()

	s.mu.Lock()
	waiting := s.leftWaiting
	s.mu.Unlock()

	if err := s.conn.terminate(); err != nil {
		s.conn.close()
	}
	for waiting && !isClosed(s.hungUp) {
		// If no cancel arrives, the backend notices later that the connection has closed.
		_ = s.conn.pg.CancelRequest(ctx)
		select {
		case <-s.hungUp:
		case <-time.After(cancelInterval):
		}
	}
	<-s.hungUp
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
