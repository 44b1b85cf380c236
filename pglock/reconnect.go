package pglock

import (
	"context"
	"fmt"
	"time"
)

const maxReconnectPause = 5 * time.Second

// connect starts a session, which Close will end and wait for.
func (m *Manager) connect(ctx context.Context, spare bool) (*session, error) {
	c, err := dial(ctx, m.config, &m.opts)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		go c.close()
		return nil, ErrClosed
	}
	s := newSession(c, m.opts.Lease, spare)
	m.running.Go(func() {
		s.run(m.life.Done())
		if spare {
			m.spares.forget(s)
		}
		close(s.closed) // once its room is free
	})
	return s, nil
}

// stayConnected replaces the main session whenever it ends, until Close. A new
// session holds nothing: only a caller can ask for a lock.
func (m *Manager) stayConnected(s *session) {
	pause := backoff{limit: min(maxReconnectPause, m.opts.Lease)}
	for {
		since := time.Now()
		<-s.ended
		if m.life.Err() != nil {
			return
		}
		m.opts.Logger.Warn("pglock: lost the connection", "error", s.err())
		if time.Since(since) > pause.limit {
			pause.reset()
		}
		if s = m.reconnect(&pause); s == nil {
			return
		}
		m.opts.Logger.Info("pglock: connected again")
	}
}

// reconnect returns the new main session, or nil after Close.
func (m *Manager) reconnect(pause *backoff) *session {
	for pause.sleep(m.life) == nil {
		s, err := m.connect(m.life, false)
		m.mu.Lock()
		if m.dialErr = err; err == nil {
			m.main = s
		}
		close(m.dialed)
		m.dialed = make(chan struct{})
		m.mu.Unlock()

		if err == nil || m.life.Err() != nil {
			return s
		}
		m.opts.Logger.Warn("pglock: cannot connect", "error", err)
	}
	return nil
}

// mainSession returns the session that locks share. After a loss it waits for
// the first attempt to reconnect, so that a dropped connection alone fails no
// later call.
func (m *Manager) mainSession(ctx context.Context) (*session, error) {
	for {
		m.mu.Lock()
		s, dialErr, dialed := m.main, m.dialErr, m.dialed
		m.mu.Unlock()
		switch {
		case s.err() == nil: // s.ended closes too late: after the holders are told
			return s, nil
		case m.life.Err() != nil:
			return nil, ErrClosed
		case dialErr != nil:
			return nil, fmt.Errorf("%w: %w", ErrUnavailable, dialErr)
		}
		select {
		case <-dialed:
		case <-m.life.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
