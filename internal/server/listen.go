package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/decant-db/decant/download"
)

// Listening says where a Server listens, and for whom.
type Listening struct {
	Addr string
	// PprofAddr, if set, serves Go's profiles, under the same Access and TLS.
	PprofAddr string
	Access    Access
	// TLS, if set, serves HTTPS.
	TLS *tls.Config
	// StopTimeout is how long running downloads have to finish.
	StopTimeout time.Duration
}

// Serve answers requests until ctx ends. It then takes no more, lets running
// downloads finish, and returns nil. A Server serves only once.
func (s *Server) Serve(ctx context.Context, l Listening) error {
	if s.editor != nil {
		defer s.editor.close()
	}
	failed := make(chan error, 2) // one for each listener
	main, err := s.listen(ctx, "serving", l.Addr, l, s.handler, failed)
	if err != nil {
		return err
	}
	defer s.prepared.close()
	defer main.Close()
	if l.PprofAddr != "" {
		profiles, err := s.listen(ctx, "serving profiles", l.PprofAddr, l, s.pprofHandler, failed)
		if err != nil {
			return err
		}
		defer profiles.Close()
	}

	serving, stop := context.WithCancel(ctx)
	defer stop()
	go s.returnMemoryWhenIdle(serving)

	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	s.config.Log.Info("stopping", "downloads", s.downloads.Stats().Clients)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.StopTimeout)
	defer cancel()
	if errors.Join(main.Shutdown(ctx), s.lookups.Shutdown(ctx), s.downloads.Shutdown(ctx)) != nil {
		s.config.Log.Warn("downloads were still running when the time to stop ran out, and were aborted")
	}
	return err
}

func (s *Server) listen(ctx context.Context, event, addr string, l Listening, handler func(*guard) http.Handler, failed chan<- error) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	guard, err := newGuard(l.Access, &s.config.Users, listener.Addr())
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	server := &http.Server{
		Handler:        handler(guard),
		TLSConfig:      l.TLS.Clone(),
		ReadTimeout:    10 * time.Second, // for the request alone, not its answer
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	scheme, serve := "http", server.Serve
	if l.TLS != nil {
		scheme, serve = "https", func(listener net.Listener) error { return server.ServeTLS(listener, "", "") }
	}
	if !guard.loopback && guard.Token != "" && l.TLS == nil {
		s.config.Log.Warn("the token travels unencrypted, unless a proxy in front adds TLS")
	}
	s.config.Log.Info(event, "url", scheme+"://"+listener.Addr().String()+"/")
	go func() { failed <- serve(download.Listener(listener)) }()
	return server, nil
}
