// Package server is decant serve: a folder of reports as downloads and as a
// web page, with the access checks, logs and metrics that a service needs.
package server

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/internal/server/report"
)

// Config is what a Server serves.
type Config struct {
	// Database needs a connection for each of Downloads.MaxRunning, and two
	// more for health checks and reloads.
	Database report.Database
	// Reports holds the .sql files, and ReportsDir names it in errors.
	Reports    fs.FS
	ReportsDir string
	// Downloads sets the limits. The Server supplies Observe.
	Downloads download.Options
	Log       *slog.Logger
	// Collectors are published at /metrics beside the Server's own.
	Collectors []prometheus.Collector
}

// A Server answers requests for reports.
type Server struct {
	config    Config
	reports   atomic.Pointer[[]*report.Report]
	downloads *download.Manager
	transfers transfers
	metrics   *metrics
	health    health
	started   time.Time
}

// New loads and prepares the reports.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{config: config, started: time.Now()}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	config.Downloads.Observe, config.Downloads.Ping = s.observe, s.signOfLife
	var err error
	if s.downloads, err = download.New(&config.Downloads); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(s.downloads, config.Collectors)
	s.health.ping = config.Database.Pool.Ping
	return s, nil
}

func (s *Server) load(ctx context.Context) error {
	reports, err := report.Load(ctx, &s.config.Database, s.config.Reports, s.config.ReportsDir)
	if err == nil {
		s.reports.Store(&reports)
	}
	return err
}

// reloadTimeout keeps a locked table from holding up a reload for good.
const reloadTimeout = time.Minute

// Reload reads the reports again, and logs the outcome. If any has a mistake,
// the old set stays. Downloads in progress are not disturbed.
func (s *Server) Reload(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	if err := s.load(ctx); err != nil {
		s.metrics.reloads.WithLabelValues("failed").Inc()
		s.config.Log.Error("reload failed; the old reports stay", "error", err)
		return
	}
	s.metrics.reloads.WithLabelValues("ok").Inc()
	s.config.Log.Info("reloaded", "reports", len(*s.reports.Load()))
}

// requested returns the report that a request's path names, or nil.
func (s *Server) requested(request *http.Request) *report.Report {
	name, _, _ := strings.Cut(request.PathValue("file"), ".")
	reports := *s.reports.Load()
	if i := slices.IndexFunc(reports, func(r *report.Report) bool { return r.Name == name }); i >= 0 {
		return reports[i]
	}
	return nil
}

// handler returns the routes. All but /healthz need the token, if there is one.
func (s *Server) handler(guard *guard) http.Handler {
	private := http.NewServeMux()
	private.HandleFunc("GET /{$}", s.showIndex)
	private.HandleFunc("GET /reports/{file}", s.serveReport)
	private.HandleFunc("GET /status", s.showStatus)
	private.Handle("GET /metrics", s.metrics.handler)
	private.HandleFunc("GET /assets/{file}", serveAsset)

	mux := http.NewServeMux()
	mux.Handle("GET /healthz", &s.health)
	mux.Handle("/", guard.checkToken(private))
	return guard.checkHost(mux)
}
