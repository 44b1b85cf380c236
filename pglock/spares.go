package pglock

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// freeSession returns a session that is not waiting: the main one, or with
// ConnPerLock a spare, which the caller must use, put back or end.
func (m *Manager) freeSession(ctx context.Context) (*session, error) {
	if !m.opts.ConnPerLock {
		return m.mainSession(ctx)
	}
	s, err := m.spareSession(ctx)
	switch {
	case err == nil:
		return s, nil
	case m.life.Err() != nil:
		return nil, ErrClosed
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// spareSession returns a session that holds nothing.
func (m *Manager) spareSession(ctx context.Context) (*session, error) {
	for {
		s, err := m.spares.get()
		switch {
		case err != nil:
			return nil, err
		case s == nil:
			return m.dialSpare(ctx)
		case s.lastsARequest():
			return s, nil
		}
		s.dismiss()
	}
}

func (m *Manager) dialSpare(ctx context.Context) (*session, error) {
	s, err := m.connect(ctx, true)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		m.spares.giveBackRoom(nil)
	default:
		m.spares.giveBackRoom(err)
		m.opts.Logger.Warn("pglock: cannot open a connection to wait on, so polling", "error", err)
	}
	return s, err
}

// spares counts a manager's spare sessions and keeps the idle ones.
type spares struct {
	mu        sync.Mutex
	idle      []*session
	room      int       // how many more may be opened
	dialAfter time.Time // none may be opened before this
	dialErr   error     // the reason
}

// get returns an idle session, or else nil and the room for a new one, or else
// why there is none.
func (p *spares) get() (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		s := p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
		return s, nil
	}
	switch {
	case p.room <= 0:
		return nil, errNoRoom
	case time.Now().Before(p.dialAfter):
		return nil, p.dialErr
	}
	p.room--
	return nil, nil
}

// giveBackRoom undoes a get whose dial did not succeed. If that failed with an
// error, it allows no other for redialPause.
func (p *spares) giveBackRoom(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.room++
	if err != nil {
		p.dialAfter, p.dialErr = time.Now().Add(redialPause), err
	}
}

// put keeps a session whose lock has been unlocked.
func (p *spares) put(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !isClosed(s.ended) {
		p.idle = append(p.idle, s)
	}
}

// forget makes room when a session has closed.
func (p *spares) forget(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(idle *session) bool { return idle == s })
	p.room++
}
