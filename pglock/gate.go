package pglock

import (
	"container/list"
	"context"
	"fmt"
	"sync"
)

// gates keeps a manager's own goroutines apart, which the server cannot do:
// one connection may take a key any number of times, in either mode. Each key
// has a first-come, first-served reader-writer lock, and a caller is inside it
// from before it asks the server until after the server has let go.
//
// Nothing is called under its mutex, so it may be used under a session's.
type gates struct {
	limit   int
	closing <-chan struct{}

	mu    sync.Mutex
	byKey map[key]*gate
}

type gate struct {
	inside int
	shared bool      // the mode of those inside
	queue  list.List // of *turn
	// scout has room for the one shared caller that waits in the server's queue,
	// so that a crowd of them takes one connection.
	scout chan struct{}
}

// A turn is a caller's place in a gate's queue.
type turn struct {
	shared   bool
	admitted chan struct{}
}

// enter returns when the caller is inside the key's gate, which it must leave.
func (gs *gates) enter(ctx context.Context, req Request) error {
	gs.mu.Lock()
	g := gs.byKey[req.key()]
	switch {
	case g == nil && len(gs.byKey) >= gs.limit:
		gs.mu.Unlock()
		return fmt.Errorf("%w: %d are held or awaited; unlock some, or raise MaxLocks", ErrTooManyLocks, gs.limit)
	case g == nil:
		gs.byKey[req.key()] = &gate{inside: 1, shared: req.Shared}
		gs.mu.Unlock()
		return nil
	case req.Shared && g.shared && g.queue.Len() == 0:
		g.inside++
		gs.mu.Unlock()
		return nil
	case req.NoWait:
		gs.mu.Unlock()
		return ErrHeld
	}
	t := &turn{shared: req.Shared, admitted: make(chan struct{})}
	place := g.queue.PushBack(t)
	gs.mu.Unlock()

	var err error
	select {
	case <-t.admitted:
		return nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-gs.closing:
		err = ErrClosed
	}

	gs.mu.Lock()
	defer gs.mu.Unlock()
	if isClosed(t.admitted) {
		g.inside--
	} else {
		g.queue.Remove(place)
	}
	gs.admitLocked(req.key(), g)
	return err
}

func (gs *gates) leave(k key) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	g := gs.byKey[k]
	g.inside--
	gs.admitLocked(k, g)
}

// admitLocked lets in those at the head of the queue who fit, and forgets a
// gate that nobody uses.
func (gs *gates) admitLocked(k key, g *gate) {
	for head := g.queue.Front(); head != nil; head = g.queue.Front() {
		t := head.Value.(*turn)
		if g.inside > 0 && (!g.shared || !t.shared) {
			break
		}
		g.queue.Remove(head)
		g.inside++
		g.shared = t.shared
		close(t.admitted)
	}
	if g.inside == 0 {
		delete(gs.byKey, k)
	}
}

// scout returns the scout of a gate that the caller is inside.
func (gs *gates) scout(k key) chan struct{} {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	g := gs.byKey[k]
	if g.scout == nil {
		g.scout = make(chan struct{}, 1)
	}
	return g.scout
}
