package spool

import (
	"context"
	"fmt"
	"io"

	"github.com/decant-db/decant/pool/objpool"
)

// Reader returns a reader from the first byte. When it has caught up with the
// writer it waits. Once ctx has ended it fails.
//
// It is an [io.WriterTo], which writes up to 32 KiB at a time and holds no buffer
// while it waits.
func (s *Spool) Reader(ctx context.Context) io.Reader {
	return &follower{ctx: ctx, spool: s}
}

type follower struct {
	ctx    context.Context
	spool  *Spool
	offset int64
}

func (f *follower) Read(p []byte) (int, error) {
	next, err := f.await(len(p))
	if err != nil {
		return 0, err
	}
	n, err := next.copyTo(p)
	f.offset += int64(n)
	return n, err
}

func (f *follower) WriteTo(w io.Writer) (int64, error) {
	for start := f.offset; ; {
		next, err := f.await(chunkSize)
		if err == io.EOF {
			return f.offset - start, nil
		}
		if err == nil {
			var n int
			n, err = next.writeTo(w)
			f.offset += int64(n)
		}
		if err != nil {
			return f.offset - start, err
		}
	}
}

// await returns the next piece, of at most limit bytes, once there is one.
func (f *follower) await(limit int) (piece, error) {
	for f.ctx.Err() == nil {
		next, more, err := f.spool.pieceAt(f.offset, limit)
		if more == nil {
			return next, err
		}
		select {
		case <-more:
		case <-f.ctx.Done():
		}
	}
	return piece{}, context.Cause(f.ctx)
}

// ReadAt reads what has been written. It does not wait for more.
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	read := 0
	for read < len(p) {
		next, more, err := s.pieceAt(offset+int64(read), len(p)-read)
		if more != nil {
			return read, io.ErrUnexpectedEOF
		}
		if err != nil {
			return read, err
		}
		n, err := next.copyTo(p[read:])
		if read += n; err != nil {
			return read, err
		}
	}
	return read, nil
}

// A piece is a run of a spool's bytes, in its file or else in one chunk. It is
// read outside the spool's lock, so readers delay neither each other nor the
// writer. Call one of its methods, once.
type piece struct {
	file     file
	chunk    objpool.Ref[chunk]
	from, to int64
}

// pieceAt returns up to limit bytes. If there are none at offset yet, it returns
// a channel that is closed when there may be.
func (s *Spool) pieceAt(offset int64, limit int) (_ piece, more <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.end != nil && (s.end != io.EOF || offset >= s.size):
		return piece{}, nil, s.end

	case offset >= s.size:
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		return piece{}, s.changed, nil

	case offset >= s.inMemory:
		from := offset - s.inMemory
		return piece{file: s.file, from: from, to: from + min(int64(limit), s.size-offset)}, nil, nil

	default:
		from := offset % chunkSize
		to := min(from+int64(limit), from+s.inMemory-offset, chunkSize)
		c := s.chunks[offset/chunkSize-s.dropped].Retain()
		if s.readOnce && to == chunkSize {
			s.dropChunks(1)
		}
		return piece{chunk: c, from: from, to: to}, nil, nil
	}
}

func (p piece) copyTo(dst []byte) (int, error) {
	if p.file == nil {
		defer p.chunk.Release()
		return copy(dst, p.chunk.Value().bytes[p.from:p.to]), nil
	}
	n, err := p.file.ReadAt(dst[:p.to-p.from], p.from)
	if err != nil {
		err = fmt.Errorf("spool file: %w", err)
	}
	return n, err
}

// writeTo needs a piece that is no larger than a chunk.
func (p piece) writeTo(w io.Writer) (int, error) {
	if p.file == nil {
		defer p.chunk.Release()
		return w.Write(p.chunk.Value().bytes[p.from:p.to])
	}
	buffer := chunks.Get()
	defer buffer.Release()
	n, err := p.copyTo(buffer.Value().bytes[:])
	if err != nil {
		return 0, err
	}
	return w.Write(buffer.Value().bytes[:n])
}
