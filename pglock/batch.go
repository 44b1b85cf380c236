package pglock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/decant-db/decant/pool/bytepool"
	"github.com/decant-db/decant/pool/objpool"
)

const (
	// maxBatch keeps a statement and its reply within any socket's buffer. A
	// backend that is blocked in a write is not idle, so its lease would not run.
	maxBatch = 256
	// A message needs at most this many bytes, and this many more for each request.
	messageBytes, requestBytes = 48, len("-9223372036854775808,x,")
)

// A request is one op on its way to the server and back. It belongs to the
// caller, unless it is orphaned: then the session disposes of it.
type request struct {
	op  op
	key key

	done     chan struct{} // receives once, when answered is set
	answered bool
	orphaned bool
	token    int64
	err      error // ErrHeld if the server said no
}

// traffic is the part of a session that turns requests into statements. One
// statement is in flight at a time, and whatever arrives meanwhile leaves
// together in the next. The session's mutex guards it.
type traffic struct {
	tokens, unlocks, others []*request // queues, in order of precedence

	busy        bool       // a statement is in flight
	sentAt      time.Time  // when it was sent
	flight      []*request // its requests; none for a heartbeat
	failure     error      // if set, the statement in flight clears up after this error
	leftWaiting bool       // the session ended during a statement that may never finish

	// holds counts the callers that hold each key or have a request for it in
	// flight. The server holds a key once however many share it, so that pg_locks,
	// which shows no counts, tells the whole truth.
	holds map[key]int
}

var requests = objpool.NewBounded(2*maxBatch, objpool.Config[request]{
	Name:  "pglock.requests",
	New:   func() *request { return &request{done: make(chan struct{}, 1)} },
	Reset: func(r *request) { *r = request{done: r.done} },
})

// call carries out one op. If ctx ends first it returns at once, and a lock
// that is granted afterwards is unlocked before any later request runs.
func (s *session) call(ctx context.Context, op op, k key) (token int64, err error) {
	r := requests.Get()
	r.op, r.key = op, k
	s.submit(r)
	select {
	case <-r.done:
	case <-ctx.Done():
		if s.abandon(r) {
			return 0, ctx.Err()
		}
		<-r.done
	}
	token, err = r.token, r.err
	requests.Put(r)
	return token, err
}

// post is call for an op whose answer nobody waits for.
func (s *session) post(op op, k key) {
	r := requests.Get()
	r.op, r.key, r.orphaned = op, k, true
	s.submit(r)
}

func (s *session) submit(r *request) {
	s.mu.Lock()
	if s.cause != nil {
		s.answerLocked(r, s.cause)
	} else {
		queue := s.queueFor(r.op)
		*queue = append(*queue, r)
	}
	msg := s.nextLocked()
	s.mu.Unlock()
	s.send(msg)
}

// abandon takes a request off its caller's hands, unless it has been answered.
func (s *session) abandon(r *request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.answered {
		return false
	}
	queue := s.queueFor(r.op)
	if i := slices.Index(*queue, r); i >= 0 {
		*queue = slices.Delete(*queue, i, i+1)
		requests.Put(r)
	} else {
		r.orphaned = true
	}
	return true
}

func (t *traffic) queueFor(op op) *[]*request {
	switch {
	case op == opToken:
		return &t.tokens
	case op.unlocks():
		return &t.unlocks
	}
	return &t.others
}

func (t *traffic) waitingLocked() bool {
	return len(t.flight) > 0 && t.flight[0].op.waits() && t.failure == nil
}

// nextLocked returns the next message, which the caller must send, or nil if there
// is none yet.
func (s *session) nextLocked() []byte {
	if s.busy || s.cause != nil {
		return nil
	}
	if len(s.tokens) > 0 {
		s.boardLocked(&s.tokens)
	} else {
		// No lock overtakes an unlock. The server would take it for a re-entry.
		s.boardLocked(&s.unlocks)
		s.boardLocked(&s.others)
	}
	if len(s.flight) == 0 && !s.heartbeatDueLocked() {
		return nil
	}
	if len(s.flight) == 1 && !s.flight[0].key.pair {
		if function, ok := s.conn.functions[s.flight[0].op]; ok {
			return appendCall(s.beginLocked(), function, s.flight[0].key.n)
		}
	}
	return endQuery(appendStatement(beginQuery(s.beginLocked()), s.flight))
}

// boardLocked moves requests from a queue into the flight, until the one is empty
// or the other full.
func (s *session) boardLocked(queue *[]*request) {
	n := 0
	for ; n < len(*queue) && len(s.flight) < maxBatch; n++ {
		r := (*queue)[n]
		switch {
		case r.op.unlocks():
			if othersHold := s.dropHold(r.key); othersHold {
				s.answerLocked(r, nil)
				continue
			}
		case r.op.locks():
			if s.holds[r.key]++; r.op == opTryShared && s.holds[r.key] > 1 {
				r.op = opJoin
			}
		}
		s.flight = append(s.flight, r)
	}
	*queue = slices.Delete(*queue, 0, n)
}

func (t *traffic) dropHold(k key) (othersHold bool) {
	if t.holds[k] > 1 {
		t.holds[k]--
		return true
	}
	delete(t.holds, k)
	return false
}

// beginLocked returns an empty buffer for the flight's message.
func (s *session) beginLocked() []byte {
	s.busy, s.sentAt = true, time.Now()
	return bytepool.Get(messageBytes + requestBytes*len(s.flight))[:0]
}

// send writes a message, if there is one. It is always a single one:
// however little of that arrives, the backend stays idle and its lease runs.
func (s *session) send(msg []byte) {
	if msg == nil {
		return
	}
	if err := s.conn.write(msg); err != nil {
		s.lose(fmt.Errorf("the connection ended: %w", err))
	}
	bytepool.Put(msg)
}

// receive applies the reply to the statement in flight, and returns the next
// message to send, or nil.
func (s *session) receive(rep *reply) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cause != nil {
		return nil
	}
	s.renewed = s.sentAt
	if s.waitingLocked() {
		// A wait may outlast the lease, so its reply proves nothing. This only sets a
		// deadline for the statement that must be answered before the lock is used.
		s.renewed = time.Now()
	}

	var err error
	switch {
	case !s.busy:
		err = errors.New("the server answered a statement that was not sent")
	case s.failure != nil:
		err = rep.err
	case rep.err != nil:
		return s.reconcileLocked(rep.err)
	default:
		err = s.applyLocked(rep.rows)
	}
	if err != nil {
		s.endLocked(&lostError{err})
		return nil
	}

	for _, r := range s.flight {
		s.answerLocked(r, r.err)
	}
	clear(s.flight)
	s.flight, s.busy, s.failure = s.flight[:0], false, nil
	return s.nextLocked()
}

// applyLocked records the rows of a statement that succeeded in its requests.
// An error means that the session and the server disagree.
func (s *session) applyLocked(rows []int64) error {
	if len(s.flight) > 0 && s.flight[0].op == opToken {
		if len(rows) != 1 {
			return errors.New("the server gave no token")
		}
		for _, r := range s.flight {
			r.token = rows[0]
		}
		return nil
	}
	for _, position := range rows {
		if position < 1 || position > int64(len(s.flight)) {
			return errors.New("the server answered a request that was not sent")
		}
		r := s.flight[position-1]
		if r.op.unlocks() {
			return errNotHeld
		}
		s.refuse(r, ErrHeld)
		if r.op != opTryShared {
			continue
		}
		for _, later := range s.flight[position:] {
			if later.op == opJoin && later.key == r.key {
				s.refuse(later, ErrHeld) // there is nothing to join
			}
		}
	}
	return nil
}

func (t *traffic) refuse(r *request, err error) {
	if r.err == nil && r.op.locks() {
		t.dropHold(r.key)
	}
	r.err = err
}

// reconcileLocked returns the message that clears up after a failed statement,
// which may have run any number of its ops. Once that is answered, each unlock
// in the flight has succeeded and everything else has failed.
func (s *session) reconcileLocked(failure error) []byte {
	s.failure = fmt.Errorf("pglock: %w", failure)
	for _, r := range s.flight {
		if !r.op.unlocks() {
			s.refuse(r, s.failure)
		}
	}
	var unwanted []key
	for _, r := range s.flight {
		if (r.op.locks() || r.op.unlocks()) && s.holds[r.key] == 0 {
			unwanted = append(unwanted, r.key)
		}
	}
	return endQuery(appendDrop(beginQuery(s.beginLocked()), unwanted))
}

func (s *session) answerLocked(r *request, err error) {
	switch {
	case !r.orphaned:
		r.err, r.answered = err, true
		r.done <- struct{}{}
	case err == nil && r.op.locks():
		r.op = unlockOp(r.op != opTry && r.op != opWait)
		s.unlocks = append(s.unlocks, r)
	default:
		requests.Put(r)
	}
}

func unlockOp(shared bool) op {
	if shared {
		return opUnlockShared
	}
	return opUnlock
}

// failAllLocked answers every request with the cause of the session's end.
func (s *session) failAllLocked() {
	// A token's commit waits for any synchronous standby, and keeps the locks meanwhile.
	s.leftWaiting = s.waitingLocked() || len(s.flight) > 0 && s.flight[0].op == opToken
	for _, r := range slices.Concat(s.flight, s.tokens, s.unlocks, s.others) {
		s.answerLocked(r, s.cause)
	}
	s.flight, s.tokens, s.unlocks, s.others = nil, nil, nil, nil
}
