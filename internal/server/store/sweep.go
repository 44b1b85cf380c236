package store

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"strings"
	"time"
)

// keepSweeping sweeps at once, which also shows a bad store in the log at start,
// and then at uneven intervals, so that replicas do not sweep together.
func (s *Store) keepSweeping(ctx context.Context) {
	for {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("cannot sweep the store for expired results", "error", err)
		}
		if !sleep(ctx, sweepPeriod/2+rand.N(sweepPeriod)) {
			return
		}
	}
}

// sweep deletes the objects that have expired.
func (s *Store) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepPeriod)
	defer cancel()
	names, err := s.backend.list(ctx, "")
	if err != nil {
		return err
	}
	// In a shuffled order, replicas that do meet share the work.
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })

	var failure error
	for _, name := range names {
		o, ok := parseObject(strings.TrimSuffix(name, partialSuffix))
		if !ok || time.Now().Before(o.expires) || ctx.Err() != nil {
			continue
		}
		switch err := s.removeIfOurs(ctx, name, o); {
		case err == nil:
			s.count(&s.stats.Deleted)
		case !errors.Is(err, errForeign) && !errors.Is(err, fs.ErrNotExist):
			failure = err
		}
	}
	return failure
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
