// Package ledger keeps the books of every pool in the process: how many
// objects each has handed out and taken back and, while a test is watching,
// where each of them was taken.
package ledger

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/decant-db/decant/pool/internal/proc"
)

// CacheLine is the size to which memory that one processor writes is padded.
const CacheLine = 64

// An Event is something that an account counts.
type Event int

// The events, as in pool.Stat.
const (
	Get Event = iota
	Allocation
	Return
	Drop
)

// Counts has a counter for each Event, and fills a cache line.
type Counts [CacheLine / 8]proc.Counter

// An Account holds the counts of all the pools that have one name.
type Account struct {
	Name string
	// counts has an element for each processor up to proc.Max, and a last one
	// that any others share.
	counts []Counts
}

// Of returns the counts of a processor below proc.Max.
func (a *Account) Of(processor int) *Counts { return &a.counts[processor] }

// Count records an event. It returns the caller's processor, and that
// processor's number of such events.
func (a *Account) Count(e Event) (processor int, n uint64) {
	processor = proc.Pin()
	if shared := len(a.counts) - 1; processor < shared {
		n = a.counts[processor][e].Inc()
	} else {
		n = a.counts[shared][e].IncShared()
	}
	proc.Unpin()
	return processor, n
}

// Total returns the number of such events on all processors.
func (a *Account) Total(e Event) (n uint64) {
	for i := range a.counts {
		n += a.counts[i][e].Load()
	}
	return n
}

var accounts struct {
	sync.Mutex
	byName map[string]*Account
}

// Open returns the account of that name, which lasts as long as the process.
func Open(name string) *Account {
	accounts.Lock()
	defer accounts.Unlock()
	if accounts.byName == nil {
		accounts.byName = make(map[string]*Account)
	}
	a := accounts.byName[name]
	if a == nil {
		a = &Account{Name: name, counts: make([]Counts, proc.Max+1)}
		accounts.byName[name] = a
	}
	return a
}

// Accounts returns every account, in order of name.
func Accounts() []*Account {
	accounts.Lock()
	defer accounts.Unlock()
	return slices.SortedFunc(maps.Values(accounts.byName), func(a, b *Account) int {
		return strings.Compare(a.Name, b.Name)
	})
}
