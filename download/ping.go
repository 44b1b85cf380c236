package download

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	pingPeriod  = time.Second
	pingTimeout = 4 * time.Second
)

// A pinger tells a slow query from a database that has stopped answering. While
// anyone waits, it calls Options.Ping, one call at a time.
type pinger struct {
	ping func(context.Context) error // nil if there is none

	mu      sync.Mutex
	waiting map[*context.CancelCauseFunc]bool
	stop    context.CancelFunc // of the goroutine that runs while anyone waits
}

// watch cancels with errNoDatabase if the database falls silent before done is
// called. It is safe to call done twice.
func (p *pinger) watch(cancel context.CancelCauseFunc) (done func()) {
	if p.ping == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == 0 {
		var ctx context.Context
		ctx, p.stop = context.WithCancel(context.Background())
		p.waiting = make(map[*context.CancelCauseFunc]bool)
		go p.run(ctx)
	}
	p.waiting[&cancel] = true
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, &cancel)
		if len(p.waiting) == 0 {
			p.stop()
		}
	}
}

func (p *pinger) run(ctx context.Context) {
	for {
		select {
		case <-time.After(pingPeriod):
			p.check(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// check fails those who waited through the whole of a ping that got no answer.
// A refusal is an answer: a server with no connection to spare is still running
// the queries that it has.
func (p *pinger) check(ctx context.Context) {
	p.mu.Lock()
	before := slices.Collect(maps.Keys(p.waiting))
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if p.ping(ctx) == nil || ctx.Err() == nil {
		return
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, fail := range before {
		if p.waiting[fail] {
			(*fail)(errNoDatabase)
		}
	}
}
