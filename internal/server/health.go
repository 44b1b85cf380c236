package server

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	healthTimeout = 2 * time.Second
	// healthLifetime is how long an answer is reused. The route needs no
	// token, so it must not be a way to keep the database busy.
	healthLifetime = time.Second
)

// health answers whether the database can be reached.
type health struct {
	ping func(context.Context) error

	mu      sync.Mutex
	checked time.Time
	err     error
}

func (h *health) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if h.check(r.Context()) != nil {
		http.Error(w, "the database cannot be reached", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

func (h *health) check(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.checked) > healthLifetime {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), healthTimeout)
		defer cancel()
		h.err = h.ping(ctx)
		h.checked = time.Now()
	}
	return h.err
}

// signOfLife returns once the database has answered, or ctx has ended. The
// pool may have no connection free, or only ones that a firewall has forgotten,
// so its silence alone proves nothing.
func (s *Server) signOfLife(ctx context.Context) error {
	pool := s.config.Database.Pool
	soon, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := pool.Ping(soon); soon.Err() == nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Ping(ctx)
}
