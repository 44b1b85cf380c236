package spool

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestAWriterWaitsForTheRoomThatAnotherIsMaking(t *testing.T) {
	var idle atomic.Pointer[Spool]
	budget, err := NewBudget(Config{Memory: 4 * chunkSize, Reclaim: func() bool {
		s := idle.Swap(nil)
		if s != nil {
			time.Sleep(50 * time.Millisecond) // a large file is slow to close
			s.Free()
		}
		return s != nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	idle.Store(budget.New(false))
	if _, err := idle.Load().Write(make([]byte, 4*chunkSize)); err != nil {
		t.Fatal(err)
	}

	var writers sync.WaitGroup
	for range 4 {
		s := budget.New(false)
		defer s.Free()
		writers.Go(func() {
			if _, err := s.Write([]byte("x")); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
}

// A crampedFile is on a disk that has room for so many bytes.
type crampedFile struct {
	file
	room int
}

func (f *crampedFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p[:min(len(p), f.room)], offset)
	if f.room -= n; err == nil && n < len(p) {
		err = syscall.ENOSPC
	}
	return n, err
}

func TestADiskThatFillsBeforeTheBudgetIsAFullSpool(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test's error is that of Unix")
	}
	disk, idleBytes := &crampedFile{room: 3}, 4
	budget, err := NewBudget(Config{Disk: 1 << 20, Dir: t.TempDir(), Reclaim: func() bool {
		disk.room, idleBytes = idleBytes, 0
		return disk.room > 0
	}})
	if err == nil {
		disk.file, err = createNameless(budget.dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := budget.New(false)
	defer s.Free()
	s.file = disk

	n, err := s.Write([]byte("0123456789"))
	got := make([]byte, n)
	_, _ = s.ReadAt(got, 0)
	if _, used := budget.Used(); string(got) != "0123456" || used != 7 || !errors.Is(err, ErrFull) {
		t.Errorf("it holds %q, counted as %d bytes, after %v", got, used, err)
	}
}
