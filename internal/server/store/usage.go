package store

import (
	"context"
	"sync"
	"time"

	"github.com/decant-db/decant/internal/sys/keep"
)

// An amount is how much of a store is taken.
type amount struct{ bytes, objects int64 }

func (a amount) plus(b amount) amount { return amount{a.bytes + b.bytes, a.objects + b.objects} }

func (a amount) within(limit amount) bool {
	return a.bytes <= limit.bytes && a.objects <= limit.objects
}

func (a amount) tenths(n int64) amount { return amount{a.bytes / 10 * n, a.objects * n / 10} }

// usage is one replica's account of the store. Counting means listing all of
// it, so only a sweep counts. A replica asks for one each time that it has added
// a tenth of the limit, which keeps the cost for each result constant, and
// bounds what it adds that the others do not know of.
type usage struct {
	limit amount
	wake  chan struct{} // asks for a sweep

	mu             sync.Mutex
	counted, added amount        // by the last sweep, and by this replica since it began
	writing        amount        // reserved, and not yet added
	wanted         int64         // the largest object that is waiting for room
	swept          chan struct{} // closed when a sweep that has not yet begun ends
}

func newUsage(limit amount) *usage {
	return &usage{limit: limit, wake: make(chan struct{}, 1), swept: make(chan struct{})}
}

// reserve accounts for a new object. If there is no room it waits a short time
// for a sweep to make some. Unless it fails, the caller must call written.
func (u *usage) reserve(ctx context.Context, size int64) error {
	if size > u.limit.bytes {
		return keep.ErrFull
	}
	swept := u.take(size)
	if swept == nil {
		return nil
	}
	select {
	case <-swept:
		if u.take(size) == nil {
			return nil
		}
	case <-time.After(answerTimeout):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return keep.ErrFull
}

// take returns nil if the object fits, and otherwise the end of the sweep that
// it has asked for.
func (u *usage) take(size int64) (swept <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if writing := u.writing.plus(amount{size, 1}); u.counted.plus(u.added).plus(writing).within(u.limit) {
		u.writing = writing
		return nil
	}
	u.wanted = max(u.wanted, size)
	u.askForSweep()
	return u.swept
}

// written ends a reservation. A write that failed counts too, as it may have
// been stored all the same.
func (u *usage) written(size int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.writing, u.added = u.writing.plus(amount{-size, -1}), u.added.plus(amount{size, 1})
	if !u.added.within(u.limit.tenths(1)) {
		u.askForSweep()
	}
}

func (u *usage) askForSweep() {
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

// beginSweep returns how much the sweep may leave in the store. The sweep must
// call end, with what it left, or with nil if it could not count.
func (u *usage) beginSweep() (target amount, end func(left *amount)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	target = u.limit.tenths(8)
	target.bytes = min(target.bytes, u.limit.bytes-u.wanted)
	swept := u.swept
	u.counted, u.added = u.counted.plus(u.added), amount{}
	u.wanted, u.swept = 0, make(chan struct{})

	return target, func(left *amount) {
		u.mu.Lock()
		defer u.mu.Unlock()
		if left != nil {
			u.counted = *left
		}
		close(swept)
	}
}
