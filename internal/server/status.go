package server

import (
	"net/http"
	runtimemetrics "runtime/metrics"
	"slices"
	"time"

	"github.com/decant-db/decant/download"
	"github.com/decant-db/decant/pool"
)

func (s *Server) showStatus(w http.ResponseWriter, r *http.Request) {
	memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(memory)
	transfers, more := s.transfers.oldest(s.visible(r))
	s.render(w, http.StatusOK, "status.html", struct {
		frame
		download.Stats
		Process   int64
		Uptime    time.Duration
		Pools     []pool.Stat
		Transfers []transferStatus
		More      bool
	}{
		frame:     s.newFrame(r, "Status", "status"),
		Stats:     s.downloads.Stats(),
		Process:   int64(memory[0].Value.Uint64() - memory[1].Value.Uint64()),
		Uptime:    time.Since(s.started).Round(time.Second),
		Pools:     slices.DeleteFunc(pool.Stats(), func(p pool.Stat) bool { return p.Gets == 0 }),
		Transfers: transfers,
		More:      more,
	})
}
