package store

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

// pair returns two replicas that share a folder and a lock database.
func pair(t *testing.T, c Config) (a, b *replica, lockURL string) {
	c.Location, lockURL = t.TempDir(), pgtest.URL(t)
	return newReplica(t, c, lockURL), newReplica(t, c, lockURL), lockURL
}

// wait starts a request that finds the lock held, and returns its answer later.
func (r *replica) wait(ctx context.Context, lockURL string, maxAge time.Duration, own string) func() string {
	got := make(chan string, 1)
	go func() { got <- r.share(ctx, maxAge, func() (string, error) { return own, nil }) }()
	awaitLockWaiter(r.t, lockURL)
	return func() string { return <-got }
}

func TestAWaiterTakesTheBuildersResultHoweverLongItTook(t *testing.T) {
	a, b, lockURL := pair(t, Config{})
	const maxAge = time.Second
	finish := a.startBuild("a's")
	answer := b.wait(t.Context(), lockURL, maxAge, "b's")
	time.Sleep(maxAge)
	finish(nil)
	if got := answer(); got != "a's" {
		t.Errorf("got %q", got)
	}
}

func TestAFailedBuilderIsReplacedAndStoresNothing(t *testing.T) {
	a, b, lockURL := pair(t, Config{})
	finish := a.startBuild("half")
	answer := b.wait(t.Context(), lockURL, time.Hour, "b's")
	finish(errors.New("division by zero"))
	if got := answer(); got != "b's" || len(a.names()) != 1 {
		t.Errorf("got %q, and the store has %v", got, a.names())
	}
	a.counted(Stats{})
}

func TestAWaiterWhoseClientsLeaveBuildsNothing(t *testing.T) {
	a, b, lockURL := pair(t, Config{})
	defer a.startBuild("a's")(nil)
	ctx, cancel := context.WithCancel(t.Context())
	answer := b.wait(ctx, lockURL, time.Hour, "b's")
	cancel()
	if got := answer(); got != "" {
		t.Errorf("got %q", got)
	}
	b.counted(Stats{})
}

func TestAWaitForAnotherReplicaIsBounded(t *testing.T) {
	a, b, _ := pair(t, Config{LockWait: 50 * time.Millisecond})
	defer a.startBuild("a's")(nil)
	b.gets("b's", "b's")
	b.counted(Stats{Saved: 1, WaitTimeouts: 1})
	b.logged("taking too long")
}

func TestABuilderThatLosesItsLockCannotOverwriteANewerResult(t *testing.T) {
	a, b, lockURL := pair(t, Config{})
	finish := a.startBuild("old")
	answer := b.wait(t.Context(), lockURL, time.Hour, "new")
	if _, err := pgtest.ConnectTo(t, lockURL).Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND granted`); err != nil {
		t.Fatal(err)
	}
	if got := answer(); got != "new" {
		t.Errorf("got %q", got)
	}
	finish(nil)
	a.counted(Stats{Saved: 1, LockFailures: 1})
	a.logged("lock lost")
	a.gets("new", "a third")
}

func TestWithoutTheLockDatabaseAReplicaBuildsAndStillShares(t *testing.T) {
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	running := newReplica(t, Config{Location: t.TempDir()}, proxy.URL())
	proxy.Refuse()
	proxy.Cut()
	startedLater := newReplica(t, Config{Location: t.TempDir()}, proxy.URL())

	for _, r := range []*replica{running, startedLater} {
		r.gets("its own", "its own")
		r.gets("its own", "another")
		r.counted(Stats{Saved: 1, Loaded: 1, LockFailures: 1})
		r.logged("lock database unavailable; answering")
	}
	proxy.Resume()
	eventually(t, "the first connection", func() bool { return startedLater.locks.Load() != nil })
}

func TestAStoreThatFailsIsRestedAndThenUsedAgain(t *testing.T) {
	dir := t.TempDir()
	r := newReplica(t, Config{Location: dir}, pgtest.URL(t))
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	r.gets("", "its own")
	r.logged("store unavailable")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	r.gets("", "its own")

	r.outage.Store(&outage{at: time.Now().Add(-restPeriod)})
	r.gets("its own", "its own")
	r.counted(Stats{StoreFailures: 2, Saved: 1})
}
