// Package spool holds bytes between one fast writer and any number of slow
// readers, who may read while it fills.
//
// A [Spool] starts in pooled chunks, and continues in a temporary file when it
// may have no more of them. All spools draw on one [Budget], so neither memory
// nor disk grows with their number. The files have no name while they are in
// use: no other user can open them, and the system removes them when the
// process ends, however it ends.
package spool

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// ErrFull reports that a write fits neither in the memory budget nor on the disk.
var ErrFull = errors.New("the spool is full")

// memoryShares keeps one large spool from sending all the small ones to disk.
const memoryShares = 4

// Config sets the limits of a [Budget].
type Config struct {
	// Memory and Disk are the bytes that all spools together may hold.
	Memory, Disk int64
	// Dir is the folder for files. If empty, it is the system's temporary one.
	Dir string
	// Reclaim, if set, is called when a write finds no room. It reports whether
	// it freed a spool, in which case the write is tried again.
	Reclaim func() bool
}

// A Budget is the memory and disk that spools share. It is safe for concurrent
// use.
type Budget struct {
	memory, disk account
	chunksEach   int
	dir          string
	reclaim      func() bool
	reclaiming   sync.Mutex
}

// NewBudget returns a Budget, having checked that it can make files.
func NewBudget(c Config) (*Budget, error) {
	b := newBudget(c)
	if c.Disk <= 0 {
		return b, nil
	}
	b.chunksEach = int(max(1, c.Memory/memoryShares/chunkSize))
	probe, err := createNameless(b.dir)
	if err != nil {
		return nil, fmt.Errorf("cannot make spool files in %s: %w", b.dir, err)
	}
	return b, probe.Close()
}

// newBudget returns a Budget whose memory may all go to one spool.
func newBudget(c Config) *Budget {
	b := &Budget{chunksEach: int(c.Memory / chunkSize), dir: cmp.Or(c.Dir, os.TempDir()), reclaim: c.Reclaim}
	b.memory.limit, b.disk.limit = c.Memory, c.Disk
	return b
}

// Used returns the bytes that spools hold now.
func (b *Budget) Used() (memory, disk int64) {
	return b.memory.used.Load(), b.disk.used.Load()
}

type account struct {
	limit int64
	used  atomic.Int64
}

// take reserves n bytes, if they fit.
func (a *account) take(n int64) bool {
	for {
		used := a.used.Load()
		if used+n > a.limit {
			return false
		}
		if a.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (a *account) give(n int64) { a.used.Add(-n) }
