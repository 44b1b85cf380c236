package read

import (
	"context"
	"io"
	"io/fs"
	"os"
	"sync"
)

// newPathSource opens a file by its name. A regular file can be suspended.
func newPathSource(ctx context.Context, name, tempDir string) (*source, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	s := newOuterSource(ctx, file, tempDir)
	if s.file == nil || s.info == nil {
		stop := s.release
		s.release = func() {
			stop()
			file.Close()
		}
		return s, nil
	}
	reopener := &reopener{name: name, info: s.info, file: file}
	s.file, s.suspend = io.NewSectionReader(reopener, 0, s.size.Load()), reopener.close
	s.stat = func() (fs.FileInfo, error) { return os.Stat(name) }
	return s, nil
}

// A reopener reads a file that it opens again after each close.
type reopener struct {
	name string
	info fs.FileInfo // when it was first opened

	mu   sync.Mutex
	file *os.File
}

func (r *reopener) ReadAt(p []byte, offset int64) (int, error) {
	file, err := r.open()
	if err != nil {
		return 0, err
	}
	return file.ReadAt(p, offset)
}

func (r *reopener) open() (*os.File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		return r.file, nil
	}
	file, err := os.Open(r.name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !isUnchanged(r.info, info) {
		err = errChanged
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	r.file = file
	return file, nil
}

func (r *reopener) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
