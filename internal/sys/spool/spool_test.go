package spool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/decant-db/decant/pool/pooltest"
)

// newBudget returns a budget that must be unused again when the test ends.
func testBudget(t *testing.T, c Config) *Budget {
	t.Helper()
	c.Dir = t.TempDir()
	b, err := NewBudget(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if memory, disk := b.Used(); memory != 0 || disk != 0 {
			t.Errorf("%d bytes of memory and %d of disk are still counted", memory, disk)
		}
	})
	return b
}

func noise(seed byte, n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(p)
	return p
}

func write(t *testing.T, s *Spool, p []byte) {
	t.Helper()
	if n, err := s.Write(p); n != len(p) || err != nil {
		t.Fatalf("Write gave %d of %d, %v", n, len(p), err)
	}
}

func TestReadersGetEveryByteWhateverTheSizesAndBudgets(t *testing.T) {
	pooltest.CheckLeaks(t)
	for seed := range byte(60) {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		want := noise(seed, random.IntN(8)*chunkSize+random.IntN(3)*random.IntN(chunkSize))
		readers := 1 + random.IntN(3)
		s := testBudget(t, Config{Memory: random.Int64N(32 * chunkSize), Disk: 1 << 20}).New(readers == 1)

		var reading sync.WaitGroup
		for range readers {
			buf := make([]byte, 100+random.IntN(2*chunkSize))
			reading.Go(func() {
				var got bytes.Buffer
				r := s.Reader(t.Context())
				if len(buf)%2 == 0 {
					r = struct{ io.Reader }{r} // by Read, and not WriteTo
				}
				_, err := io.CopyBuffer(struct{ io.Writer }{&got}, r, buf)
				if err != nil || !bytes.Equal(got.Bytes(), want) {
					t.Errorf("seed %d: read %d of %d bytes, or the wrong ones: %v", seed, got.Len(), len(want), err)
				}
			})
		}
		for rest := want; len(rest) > 0; runtime.Gosched() {
			n := min(len(rest), 1+random.IntN(2*chunkSize))
			write(t, s, rest[:n])
			rest = rest[n:]
		}
		s.Finish(nil)
		reading.Wait()

		if readers > 1 {
			from := random.IntN(len(want) + 1)
			got := make([]byte, len(want)-from+1)
			if n, err := s.ReadAt(got, int64(from)); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], want[from:]) {
				t.Errorf("seed %d: ReadAt(%d) gave %d bytes, %v", seed, from, n, err)
			}
		}
		s.Free()
	}
}

func TestAReaderWhoKeepsUpNeedsOneChunk(t *testing.T) {
	b := testBudget(t, Config{Memory: chunkSize})
	s := b.New(true)
	defer s.Free()
	r, piece := s.Reader(t.Context()), make([]byte, chunkSize)
	for range 100 {
		write(t, s, piece)
		if _, err := io.ReadFull(r, piece); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOneSpoolLeavesMemoryForOthersAndItsFileHasNoName(t *testing.T) {
	b := testBudget(t, Config{Memory: 8 * chunkSize, Disk: 1 << 20})
	s := b.New(false)
	defer s.Free()
	write(t, s, noise(1, 10*chunkSize))
	if memory, disk := b.Used(); memory != 2*chunkSize || disk != 8*chunkSize {
		t.Errorf("%d bytes are in memory and %d on disk", memory, disk)
	}
	if runtime.GOOS == "windows" {
		return
	}
	if names, _ := os.ReadDir(b.dir); len(names) > 0 {
		t.Errorf("a crash would leave %v", names)
	}
	if info, err := s.file.(*os.File).Stat(); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func TestAFullBudgetReclaimsAndThenFails(t *testing.T) {
	var old *Spool
	b := testBudget(t, Config{Disk: 1000, Reclaim: func() bool {
		if old == nil {
			return false
		}
		old.Free()
		old = nil
		return true
	}})
	old = b.New(false)
	write(t, old, noise(1, 900))
	s := b.New(false)
	defer s.Free()
	write(t, s, noise(2, 1000))
	if _, err := s.Write([]byte{0}); !errors.Is(err, ErrFull) {
		t.Errorf("a write past the budget gave %v", err)
	}
}

func TestAReaderNeverTakesAFailureForTheEnd(t *testing.T) {
	broken := errors.New("broken")
	for want, end := range map[error]func(*Spool, context.CancelFunc){
		broken:              func(s *Spool, _ context.CancelFunc) { s.Finish(broken) },
		io.ErrUnexpectedEOF: func(s *Spool, _ context.CancelFunc) { s.Finish(io.EOF) },
		errFreed:            func(s *Spool, _ context.CancelFunc) { s.Free() },
		context.Canceled:    func(_ *Spool, cancel context.CancelFunc) { cancel() },
	} {
		s := testBudget(t, Config{Memory: chunkSize}).New(false)
		write(t, s, []byte("half"))
		ctx, cancel := context.WithCancel(t.Context())
		go end(s, cancel)
		if _, err := io.ReadAll(s.Reader(ctx)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		s.Free()
	}
}

func TestAFolderThatTakesNoFilesIsNamedAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	if _, err := NewBudget(Config{Disk: 1, Dir: dir}); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v", err)
	}
}
