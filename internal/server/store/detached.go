package store

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
)

// maxStuck bounds the calls that were given up on and have not returned, since
// each may hold a thread.
const maxStuck = 256

var errStuck = errors.New("too many earlier calls have not returned")

// A detached backend returns when the context ends, even from a call that cannot
// be interrupted: one on a network folder that hangs, or for new credentials.
type detached struct {
	backend
	stuck atomic.Int32
}

// do runs call on a goroutine of its own, which may outlast do.
func (d *detached) do(ctx context.Context, call func() error) error {
	if d.stuck.Load() >= maxStuck {
		return errStuck
	}
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = call()
	}()
	select {
	case <-done:
		return err
	case <-ctx.Done():
		d.stuck.Add(1)
		go func() {
			<-done
			d.stuck.Add(-1)
		}()
		return context.Cause(ctx)
	}
}

func (d *detached) list(ctx context.Context, key string) ([]entry, error) {
	var entries []entry
	if err := d.do(ctx, func() (err error) {
		entries, err = d.backend.list(ctx, key)
		return err
	}); err != nil {
		return nil, err
	}
	return entries, nil
}

// open reads through a pipe, so that a late read cannot reach the caller's buffer.
func (d *detached) open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	r, w := io.Pipe()
	opened, ended := make(chan int64, 1), make(chan struct{})
	var failure error
	go func() {
		defer close(ended)
		failure = d.do(ctx, func() error {
			content, size, err := d.backend.open(ctx, name)
			if err != nil {
				return err
			}
			defer content.Close()
			opened <- size
			_, err = io.Copy(w, content)
			return err
		})
		w.CloseWithError(failure)
	}()
	select {
	case size := <-opened:
		return piped{r, ended}, size, nil
	case <-ended:
		return piped{r, ended}, 0, failure // it failed, or else it is empty
	}
}

type piped struct {
	*io.PipeReader
	ended <-chan struct{}
}

// Close waits for the object to be closed, as Windows cannot remove an open file.
func (p piped) Close() error {
	p.PipeReader.Close()
	<-p.ended
	return nil
}

func (d *detached) put(ctx context.Context, name string, content io.Reader, size int64) error {
	return d.do(ctx, func() error { return d.backend.put(ctx, name, content, size) })
}

func (d *detached) remove(ctx context.Context, name string) error {
	return d.do(ctx, func() error { return d.backend.remove(ctx, name) })
}
