package pool

import "github.com/decant-db/decant/pool/internal/ledger"

// Stat is what the pools of one name have done since the process started.
type Stat struct {
	Name string `json:"name"`

	// Gets counts the objects handed out, and Allocations those of them that
	// had to be made because none was idle.
	Gets        uint64 `json:"gets"`
	Allocations uint64 `json:"allocations"`

	// Returns counts the objects that were given back and kept. Drops counts
	// those that were given back and left to the garbage collector, because
	// they were too large or the pool was full.
	Returns uint64 `json:"returns"`
	Drops   uint64 `json:"drops"`

	// InUse is Gets less Returns and Drops, and at least zero. If it grows
	// without end, objects are not being given back.
	InUse uint64 `json:"in_use"`

	// ReuseRate is the share of Gets that needed no allocation, from 0 to 1.
	// It is 0 before the first Get.
	ReuseRate float64 `json:"reuse_rate"`
}

// Stats returns the statistics of every pool in the process, in order of name.
// Pools that have the same name are summed.
//
// Stats does not stop the pools. The figures of a busy pool are read over a few
// microseconds, so InUse may include objects that were in use only in between.
func Stats() []Stat {
	accounts := ledger.Accounts()
	stats := make([]Stat, len(accounts))
	for i, account := range accounts {
		stats[i] = statOf(account)
	}
	return stats
}

func statOf(account *ledger.Account) Stat {
	s := Stat{
		Name:        account.Name,
		Allocations: account.Total(ledger.Allocation),
		Returns:     account.Total(ledger.Return),
		Drops:       account.Total(ledger.Drop),
	}
	// Gets are read last, so that they cover everything counted above. A
	// processor that reorders writes may still show an allocation before its Get.
	s.Gets = max(account.Total(ledger.Get), s.Allocations)
	s.InUse = s.Gets - min(s.Gets, s.Returns+s.Drops)
	if s.Gets > 0 {
		s.ReuseRate = float64(s.Gets-s.Allocations) / float64(s.Gets)
	}
	return s
}
