package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/decant-db/decant/internal/sys/keep"
	"github.com/decant-db/decant/pglock"
)

var (
	errNeverConnected = errors.New("it has not been reached since the start")
	errWaitedEnough   = errors.New("the wait for another replica ended")
	errNotWanted      = errors.New("the caller could not take the result")
)

// Share passes a fresh enough result to load, or calls build and saves what it
// gives. If the store is out of order it may return having done neither. See
// download.Store for the contract.
func (s *Store) Share(
	ctx context.Context, key string, maxAge time.Duration,
	load func(taken time.Time, content io.Reader) error,
	build func() (taken time.Time, content io.Reader, size int64, err error),
) {
	var err error
	if last := s.outage.Load(); last != nil && time.Since(last.at) < restPeriod {
		err = last.err
	} else {
		r := &request{Store: s, key: key, maxAge: maxAge, notBefore: time.Now().Add(-maxAge), load: load, build: build}
		if err = r.run(ctx); err == nil || ctx.Err() != nil || errors.Is(err, errNotWanted) {
			return
		}
		s.outage.Store(&outage{time.Now(), err})
	}
	s.count(&s.stats.StoreFailures)
	s.config.Logger.WarnContext(ctx, "store unavailable; answering from this replica's own query", "key", key, "error", err)
}

// A request is one call of Share.
type request struct {
	*Store
	key       string
	maxAge    time.Duration
	notBefore time.Time // fixed on arrival, so that a long build still suits those who waited for it
	load      func(time.Time, io.Reader) error
	build     func() (time.Time, io.Reader, int64, error)
	tried     string // an object that could not be loaded
}

// run returns the store's failures. Those of build are its own to report.
func (r *request) run(ctx context.Context) error {
	if done, err := r.loadNewest(ctx, func() {}); done || err != nil {
		return err
	}
	unlock := r.lock(ctx)
	defer unlock()
	// A load needs no lock, so the next waiter need not wait for it.
	if done, err := r.loadNewest(ctx, unlock); done || err != nil {
		return err
	}

	taken, result, size, err := r.build()
	if err != nil {
		return errNotWanted
	}
	return r.save(ctx, taken, result, size)
}

// loadNewest loads the newest result if it is fresh, having first called found.
func (r *request) loadNewest(ctx context.Context, found func()) (done bool, err error) {
	o, err := r.newest(ctx)
	if err != nil || o.name == "" {
		return false, err
	}
	found()
	r.tried = o.name
	switch err := r.loadObject(ctx, o); {
	case err == nil:
		r.count(&r.stats.Loaded)
		return true, nil
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, errForeign), errors.Is(err, errDamaged):
		r.count(&r.stats.Unreadable)
		r.config.Logger.WarnContext(ctx, "stored result ignored", "object", o.name, "error", err)
		return false, nil
	default:
		return false, err
	}
}

// newest returns the zero object if no result is fresh.
func (r *request) newest(ctx context.Context) (newest object, err error) {
	objects, err := r.objects(ctx, r.key)
	// A result from a clock that is far ahead would pass for fresh too long.
	notAfter := time.Now().Add(maxSkew)
	return newestOf(slices.DeleteFunc(objects, func(o object) bool {
		return o.name == r.tried || o.taken.Before(r.notBefore) || !o.taken.Before(notAfter)
	})), err
}

func (r *request) loadObject(ctx context.Context, o object) error {
	result, err := r.read(ctx, o)
	if err != nil {
		return err
	}
	defer result.Close()
	if r.load(o.taken, result) != nil {
		return cmp.Or(result.failure(), errNotWanted)
	}
	return nil
}

func (r *request) save(ctx context.Context, taken time.Time, result io.Reader, size int64) error {
	// It outlives its age by enough for those who are waiting for it.
	life := max(0, time.Until(taken.Add(r.maxAge)))
	o := newObject(r.key, taken, time.Now().Add(life).Add(r.config.LockWait+maxSkew))

	err := r.write(ctx, o, result, size)
	switch {
	case err == nil:
		r.count(&r.stats.Saved)
	case errors.Is(err, keep.ErrFull):
		r.count(&r.stats.NoRoom)
		r.config.Logger.WarnContext(ctx, "no room in the store; other replicas will run the query too", "key", r.key, "bytes", size)
		return nil
	}
	return err
}

// lock takes the key's lock if it can, and says so if it cannot: the request
// goes on either way. It is safe to call unlock twice.
func (r *request) lock(ctx context.Context) (unlock func()) {
	log := r.config.Logger.With("key", r.key)
	lock, err := r.acquire(ctx)
	switch {
	case err == nil || ctx.Err() != nil:
	case errors.Is(err, errWaitedEnough):
		r.count(&r.stats.WaitTimeouts)
		log.WarnContext(ctx, "another replica's build is taking too long; answering from this replica's own query", "waited", r.config.LockWait)
	default:
		r.count(&r.stats.LockFailures)
		log.WarnContext(ctx, "lock database unavailable; answering from this replica's own query", "error", err)
	}
	return func() {
		if lock == nil {
			return
		}
		if err := lock.Unlock(); errors.Is(err, pglock.ErrLost) {
			r.count(&r.stats.LockFailures)
			log.WarnContext(ctx, "lock lost during a build; another replica may have built the result too", "error", err)
		}
		lock = nil
	}
}

// acquire first asks without waiting, which tells a database that is down from a
// lock that is held.
func (r *request) acquire(ctx context.Context) (*pglock.Lock, error) {
	locks := r.locks.Load()
	if locks == nil {
		return nil, errNeverConnected
	}
	name := "decant result " + r.key

	tryCtx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	lock, err := locks.TryLock(tryCtx, name)
	if !errors.Is(err, pglock.ErrHeld) {
		return lock, err
	}

	waitCtx, cancel := context.WithTimeout(ctx, r.config.LockWait)
	defer cancel()
	if lock, err = locks.Lock(waitCtx, name); err != nil && waitCtx.Err() != nil {
		return nil, errWaitedEnough
	}
	return lock, err
}
