package store

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A hanging folder blocks at one step, whatever the context says, until the test
// ends.
type hanging struct {
	*folder
	step string
	end  <-chan struct{}
}

func (h hanging) reach(step string) {
	if step == h.step {
		<-h.end
	}
}

func (h hanging) list(ctx context.Context, key string) ([]entry, error) {
	h.reach("list")
	return h.folder.list(ctx, key)
}

func (h hanging) open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	h.reach("open")
	content, size, err := h.folder.open(ctx, name)
	return hangingFile{content, h}, size, err
}

func (h hanging) put(ctx context.Context, name string, content io.Reader, size int64) error {
	h.reach("put")
	return h.folder.put(ctx, name, content, size)
}

type hangingFile struct {
	io.ReadCloser
	folder hanging
}

func (f hangingFile) Read(p []byte) (int, error) {
	f.folder.reach("read")
	if f.folder.step == "trickle" {
		select {
		case <-time.After(time.Second):
		case <-f.folder.end:
		}
		p = p[:1]
	}
	return f.ReadCloser.Read(p)
}

func hangingReplica(t *testing.T, step string) *replica {
	r := &replica{t: t, Store: &Store{usage: newUsage(amount{DefaultMaxSize, maxObjects}), backend: &detached{backend: hanging{&folder{root: t.TempDir()}, step, t.Context().Done()}}}}
	r.config.Logger = slog.New(slog.NewTextHandler(r, nil))
	t.Cleanup(synctest.Wait) // for the calls that were left behind
	return r
}

func TestAStoreThatHangsOrTricklesIsGivenUpOn(t *testing.T) {
	for step, limit := range map[string]time.Duration{
		"list": answerTimeout, "open": stallTimeout, "read": stallTimeout, "trickle": stallTimeout, "put": stallTimeout,
	} {
		t.Run(step, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, want := hangingReplica(t, step), "its own"
				if step != "put" {
					r.plant(strings.Repeat("stored", 100), 0, time.Hour)
					want = ""
				}
				start := time.Now()
				r.gets(want, "its own")
				if waited := time.Since(start); waited != limit {
					t.Errorf("it waited %v, want %v", waited, limit)
				}
				r.logged("store unavailable")
			})
		})
	}
}

func TestCallsThatNeverReturnDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := hangingReplica(t, "list")
		for range maxStuck {
			if err := r.sweep(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
		}
		if err := r.sweep(t.Context()); !errors.Is(err, errStuck) {
			t.Errorf("got %v", err)
		}
	})
}
