package server

import (
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"time"
)

const (
	idlePeriod = 2 * time.Second
	// idleMemory is what an idle server may keep beyond its spool.
	idleMemory = 128 << 20
)

// returnMemoryWhenIdle runs until ctx ends. Go collects when a program
// allocates, so a server that falls idle after very large rows would otherwise
// keep their memory for minutes.
func (s *Server) returnMemoryWhenIdle(ctx context.Context) {
	var kept int64 // what was left the last time, which another try would not free
	for {
		select {
		case <-time.After(idlePeriod):
		case <-ctx.Done():
			return
		}
		if stats := s.downloads.Stats(); stats.Running == 0 && heldMemory() > max(kept, stats.Memory)+idleMemory {
			debug.FreeOSMemory()
			debug.FreeOSMemory() // what a sync.Pool holds outlives one collection
			kept = heldMemory()
		}
	}
}

// heldMemory returns what the process has from the system.
func heldMemory() int64 {
	memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(memory)
	return int64(memory[0].Value.Uint64() - memory[1].Value.Uint64())
}
