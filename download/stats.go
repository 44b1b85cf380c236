package download

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/decant-db/decant"
)

// An Outcome says how one request ended.
type Outcome struct {
	// Name and Format are those of the file. Name is empty if the handler's
	// function gave an error.
	Name   string
	Format decant.Format
	// Status is the HTTP status, or 499 if the client left before it was sent.
	Status int
	// Bytes counts the body as it was sent, after any compression.
	Bytes int64
	// Rows counts the rows of the result, if it had finished.
	Rows int64
	// Duration includes the time in the queue.
	Duration time.Duration
	// Shared reports that the result came from another request's query.
	Shared bool
	// Err is why the download failed. With a Status of 200 or 206, the
	// connection was aborted. It may hold SQL, so it is not for clients.
	Err error
}

func logFailure(r *http.Request, o Outcome) {
	if o.Err != nil && Answer(o.Err).Status >= http.StatusInternalServerError {
		slog.ErrorContext(r.Context(), "download failed", "path", r.URL.Path, "status", o.Status, "error", o.Err)
	}
}

// Stats describe a [Manager] at one moment.
type Stats struct {
	// Running and Queued count queries; Queued includes those that wait for a
	// [Store]. MaxRunning and MaxQueued are their limits.
	Running, MaxRunning int
	Queued, MaxQueued   int
	// Clients counts the requests in progress, and Kept the finished results
	// that are held for sharing.
	Clients, Kept int
	// Memory and Disk are the bytes in the spool, beside their limits.
	Memory, MaxMemory int64
	Disk, MaxDisk     int64

	// Downloads counts every request that has ended. Of those, Shared were
	// served by another's query, Refused got 503, and Failed had another error.
	Downloads, Shared, Refused, Failed int64
	// Queries counts the Sources that were opened, and Bytes all that was sent.
	Queries, Bytes int64
}

// Stats returns what is in progress, and the totals since New.
func (m *Manager) Stats() Stats {
	m.mu.Lock()
	defer m.unlock()
	s := m.totals
	s.Running, s.Queued = m.queue.Count()
	s.Memory, s.Disk = m.budget.Used()
	s.MaxRunning, s.MaxQueued = m.opts.MaxRunning, m.opts.MaxQueued
	s.MaxMemory, s.MaxDisk = m.opts.MaxMemory, m.opts.MaxDisk
	for _, res := range m.shared {
		if res.finished() {
			s.Kept++
		}
	}
	return s
}

func (m *Manager) count(change func(totals *Stats)) {
	m.mu.Lock()
	defer m.unlock()
	change(&m.totals)
}

// countClient counts a request in progress until done is called.
func (m *Manager) countClient() (done func()) {
	m.count(func(s *Stats) { s.Clients++ })
	return func() { m.count(func(s *Stats) { s.Clients-- }) }
}

func (s *Stats) add(o *Outcome) {
	s.Downloads++
	s.Bytes += o.Bytes
	switch {
	case o.Status == http.StatusServiceUnavailable:
		s.Refused++
	case o.Err != nil:
		s.Failed++
	case o.Shared:
		s.Shared++
	}
}
