package read

import (
	"context"
	"io"
)

// An interruptible reads on a goroutine of its own, so that the end of a context
// frees a caller who waits on a silent pipe. The goroutine reads only while a
// caller waits; a read that is abandoned ends it when that read returns.
type interruptible struct {
	ctx      context.Context
	buf      []byte
	requests chan int // sizes to read
	results  chan readResult
}

type readResult struct {
	n   int
	err error
}

func newInterruptible(ctx context.Context, r io.Reader) *interruptible {
	i := &interruptible{ctx, make([]byte, 64<<10), make(chan int), make(chan readResult, 1)}
	go func() {
		for size := range i.requests {
			n, err := r.Read(i.buf[:size])
			i.results <- readResult{n, err}
		}
	}()
	return i
}

func (i *interruptible) Read(p []byte) (int, error) {
	if i.ctx.Err() == nil {
		i.requests <- min(len(p), len(i.buf))
		select {
		case result := <-i.results:
			if result.err != nil && result.err != io.EOF {
				result.err = readError{result.err}
			}
			return copy(p, i.buf[:result.n]), result.err
		case <-i.ctx.Done():
		}
	}
	return 0, readError{context.Cause(i.ctx)}
}

func (i *interruptible) stop() { close(i.requests) }
