package store

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// keepSweeping sweeps at once, which also shows a bad store in the log at start,
// and then at uneven intervals, so that replicas do not sweep together, or when
// room is needed.
func (s *Store) keepSweeping(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("cannot sweep the store for expired results", "error", err)
			sleep(ctx, restPeriod)
		}
		select {
		case <-time.After(sweepPeriod/2 + rand.N(sweepPeriod)):
		case <-s.usage.wake:
		case <-ctx.Done():
		}
	}
}

// sweep deletes the objects that have expired, and then the oldest results
// until the store has room to grow.
func (s *Store) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepPeriod)
	defer cancel()
	target, end := s.usage.beginSweep()
	entries, err := s.backend.list(ctx, "")
	if err != nil {
		end(nil)
		return err
	}
	doomed, left := choose(entries, target, time.Now())
	defer end(&left)
	// In a shuffled order, replicas that do meet share the work.
	rand.Shuffle(len(doomed), func(i, j int) { doomed[i], doomed[j] = doomed[j], doomed[i] })

	var failure error
	for _, item := range doomed {
		err := ctx.Err()
		if err == nil {
			err = s.removeIfOurs(ctx, item.file, item.object)
		}
		switch {
		case err == nil:
			s.count(&s.stats.Deleted)
		case errors.Is(err, errOnlyHidden):
			failure = err
		case !errors.Is(err, errForeign) && !errors.Is(err, fs.ErrNotExist):
			failure, left = err, left.plus(amount{item.size, 1})
		}
	}
	return failure
}

// A listed object may be one that is still being written.
type listed struct {
	object
	file string
	size int64
}

// choose returns the objects to delete, and how much the others take.
func choose(entries []entry, target amount, now time.Time) (doomed []listed, left amount) {
	var results []listed
	for _, e := range entries {
		name, isPartial := strings.CutSuffix(e.name, partialSuffix)
		switch o, ok := parseObject(name); {
		case !ok:
		case !now.Before(o.expires):
			doomed = append(doomed, listed{o, e.name, e.size})
		default:
			left = left.plus(amount{e.size, 1})
			if !isPartial && !o.isRecord() {
				results = append(results, listed{o, e.name, e.size})
			}
		}
	}
	slices.SortFunc(results, func(a, b listed) int { return a.taken.Compare(b.taken) })
	for _, oldest := range results {
		if left.within(target) {
			break
		}
		doomed, left = append(doomed, oldest), left.plus(amount{-oldest.size, -1})
	}
	return doomed, left
}

func (s *Store) removeIfOurs(ctx context.Context, name string, o object) error {
	content, size, err := s.backend.open(ctx, name)
	if err != nil {
		return err
	}
	_, err = o.unseal(content, size)
	content.Close()
	if err != nil {
		return err
	}
	return s.backend.remove(ctx, name)
}
