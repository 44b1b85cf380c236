package workbook

import "io"

const (
	aheadChunks    = 4
	aheadChunkSize = 256 << 10
)

// A readAhead reads on a goroutine of its own, so that inflating overlaps parsing.
type readAhead struct {
	full, free chan []byte
	chunk      []byte // the one in use
	unread     []byte
	err        error // set before full is closed
}

func startReadAhead(r io.Reader) *readAhead {
	a := &readAhead{full: make(chan []byte, aheadChunks), free: make(chan []byte, aheadChunks)}
	for range aheadChunks {
		a.free <- make([]byte, aheadChunkSize)
	}
	go func() {
		defer close(a.full)
		for chunk := range a.free {
			size := 0
			for size < len(chunk) && a.err == nil {
				var n int
				n, a.err = r.Read(chunk[size:])
				size += n
			}
			if a.full <- chunk[:size]; a.err != nil {
				return
			}
		}
	}()
	return a
}

func (a *readAhead) Read(p []byte) (int, error) {
	if len(a.unread) == 0 {
		if a.chunk != nil {
			a.free <- a.chunk
		}
		if a.chunk = <-a.full; a.chunk == nil {
			return 0, a.err
		}
		a.unread = a.chunk
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// stop waits for the goroutine to end. Call it once, and do not read after it.
func (a *readAhead) stop() {
	close(a.free)
	for range a.full {
		continue
	}
}
