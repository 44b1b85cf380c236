package store

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Wrap(m)) }

// A replica is a Store, and what it has logged.
type replica struct {
	*Store
	t   *testing.T
	mu  sync.Mutex
	log bytes.Buffer
}

func newReplica(t *testing.T, c Config, lockURL string) *replica {
	t.Helper()
	r := &replica{t: t}
	c.LockDB, c.Logger = parse(t, lockURL), slog.New(slog.NewTextHandler(r, nil))
	var err error
	if r.Store, err = Open(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func parse(t *testing.T, url string) *pgx.ConnConfig {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func (r *replica) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *replica) logged(want string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !strings.Contains(r.log.String(), want) {
		r.t.Errorf("the log lacks %q:\n%s", want, &r.log)
	}
}

func (r *replica) counted(want Stats) {
	r.t.Helper()
	if got := r.Stats(); got != want {
		r.t.Errorf("the statistics are %+v, want %+v", got, want)
	}
}

// share returns the result that was loaded or built, or "" if there was neither.
func (r *replica) share(ctx context.Context, maxAge time.Duration, query func() (string, error)) (got string) {
	load := func(_ time.Time, content io.Reader) error {
		result, err := io.ReadAll(content)
		if err == nil {
			got = string(result)
		}
		return err
	}
	r.Share(ctx, "key", maxAge, load, func() (time.Time, io.Reader, int64, error) {
		taken := time.Now()
		var err error
		got, err = query()
		return taken, strings.NewReader(got), int64(len(got)), err
	})
	return got
}

// gets checks what a replica answers if its own query would give own.
func (r *replica) gets(want, own string) {
	r.t.Helper()
	if got := r.share(r.t.Context(), time.Hour, func() (string, error) { return own, nil }); got != want {
		r.t.Errorf("got %.40q, want %.40q", got, want)
	}
}

// startBuild returns once the replica is building. The build ends with finish.
func (r *replica) startBuild(result string) (finish func(error)) {
	building, gate, done := make(chan struct{}), make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		r.share(context.Background(), time.Hour, func() (string, error) {
			close(building)
			return result, <-gate
		})
	}()
	<-building
	return func(err error) {
		gate <- err
		<-done
	}
}

// stopSweeping keeps the replica's own sweep from taking an object that is being planted.
func (r *replica) stopSweeping() {
	r.stop()
	r.background.Wait()
}

// plant stores an object as a replica would, at times of the test's choosing.
func (r *replica) plant(result string, age, life time.Duration) object {
	r.t.Helper()
	o := newObject("key", time.Now().Add(-age), time.Now().Add(life))
	r.put(o.name, sealed(o, result))
	return o
}

func sealed(o object, result string) string {
	content, _ := o.seal(strings.NewReader(result), int64(len(result)))
	all, _ := io.ReadAll(content)
	return string(all)
}

func (r *replica) put(name, content string) {
	r.t.Helper()
	if err := r.backend.put(r.t.Context(), name, strings.NewReader(content), int64(len(content))); err != nil {
		r.t.Fatal(err)
	}
}

func (r *replica) names() []string {
	r.t.Helper()
	entries, err := r.backend.list(r.t.Context(), "")
	if err != nil {
		r.t.Fatal(err)
	}
	var names []string
	for _, e := range entries {
		names = append(names, e.name)
	}
	return names
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitLockWaiter(t *testing.T, lockURL string) {
	t.Helper()
	conn := pgtest.ConnectTo(t, lockURL)
	eventually(t, "a waiter", func() (waits bool) {
		err := conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)").Scan(&waits)
		return err == nil && waits
	})
}
