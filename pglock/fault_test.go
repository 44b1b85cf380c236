package pglock_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/pglock"
)

func TestHeartbeatsKeepAQuietLock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	l := hold(t, open(t, db.url, &pglock.Options{Lease: shortLease}), exclusive("a"))
	db.awaitHeartbeat(l, shortLease*7/8) // the fourth, after the lock would have ended without them
	unlock(t, l)
}

func TestInAPartitionTheHolderStopsBeforeTheNextIsGranted(t *testing.T) {
	t.Parallel()
	t.Run("FunctionCall", func(t *testing.T) { cutAtEveryByte(t, false, 16) })
	t.Run("Query", func(t *testing.T) { cutAtEveryByte(t, true, 20) })
}

// The network goes silent after each possible number of bytes of a request, and
// of its reply. All the cuts run at once, each on a connection of its own.
func cutAtEveryByte(t *testing.T, sessionPooler bool, shortest int64) {
	db := newDatabase(t)
	probe := pgtest.NewProxy(t, db.url)
	m := open(t, probe.URL(), &pglock.Options{Lease: time.Hour, SessionPooler: sessionPooler})
	sent, received := probe.Bytes(pgtest.ToServer), probe.Bytes(pgtest.ToClient)
	hold(t, m, pglock.Request{Key: -1000})
	size := map[pgtest.Direction]int64{
		pgtest.ToServer: probe.Bytes(pgtest.ToServer) - sent,
		pgtest.ToClient: probe.Bytes(pgtest.ToClient) - received,
	}
	m.Close()

	type cut struct {
		dir   pgtest.Direction
		after int64
	}
	var cuts []cut
	for dir, n := range size {
		if n < shortest {
			t.Fatalf("measured a message of %d bytes", n)
		}
		for after := range n + 1 {
			cuts = append(cuts, cut{dir, after})
		}
	}

	heir := open(t, db.url, &pglock.Options{MaxWaitConns: len(cuts)})
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	var wg sync.WaitGroup
	defer wg.Wait()
	var proxies []*pgtest.Proxy
	for i, cut := range cuts {
		key := int64(1000 + i)
		proxy := pgtest.NewProxy(t, db.url)
		proxies = append(proxies, proxy)
		m := open(t, proxy.URL(), &pglock.Options{Lease: shortLease, SessionPooler: sessionPooler})
		old := hold(t, m, pglock.Request{Key: key})
		proxy.Refuse() // or the attempts to reconnect would fill the server
		proxy.SilenceAfter(cut.dir, cut.after)
		wg.Go(func() { _, _ = m.Acquire(ctx, pglock.Request{Key: -key, NoWait: true}) })
		wg.Go(func() {
			err := heir.Run(ctx, pglock.Request{Key: key}, func(context.Context) error {
				if cause := context.Cause(old.Context()); !errors.Is(cause, pglock.ErrLost) {
					return fmt.Errorf("the old holder's context had cause %w", cause)
				}
				return nil
			})
			if err != nil {
				t.Errorf("%+v: %v", cut, err)
			}
		})
	}
	wg.Wait()
	db.awaitLocks(0, 0)
	for _, proxy := range proxies {
		proxy.Cut() // so that Close need not wait for an answer
	}
}

func TestAHolderWhoseRepliesAreLateStillHasItsMargin(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), &pglock.Options{Lease: shortLease})
	before := time.Now()
	l := hold(t, m, exclusive("a"))
	proxy.Silence(pgtest.ToClient)
	wantError(t, awaitEnd(t, l.Context()), pglock.ErrLost)
	proxy.Resume()

	start(t.Context(), m, exclusive("a")).granted(t)
	if passed := time.Since(before); passed < shortLease {
		t.Errorf("the lock was granted again after %v, within the lease", passed)
	}
}

func TestALossIsNoticedAtOnceAndTheLockIsNotRetaken(t *testing.T) {
	db := newDatabase(t)
	proxy := pgtest.NewProxy(t, db.url)
	m := open(t, proxy.URL(), &pglock.Options{Lease: time.Hour}) // so no heartbeat helps
	for name, fail := range map[string]func(){
		"terminated": func() { db.exec(`SELECT pg_terminate_backend(pid)` + fromLocks) },
		"closed":     proxy.Cut,
	} {
		stale := hold(t, m, exclusive("a"))
		fail()
		cause := awaitEnd(t, stale.Context())
		wantError(t, cause, pglock.ErrLost)
		if _, ok := errors.AsType[*pgconn.PgError](cause); ok != (name == "terminated") {
			t.Errorf("%s: cause = %v", name, cause)
		}
		unlock(t, hold(t, m, exclusive("b")))
		db.awaitLocks(0, 0)

		later := hold(t, m, exclusive("a"))
		wantError(t, stale.Unlock(), pglock.ErrLost)
		wantError(t, stale.Unlock(), pglock.ErrLost)
		wantRefused(t, m, exclusive("a"))
		unlock(t, later)
	}
}

// A slowParent is a context that never ends, and that holds up whoever cancels a
// child of it, after the child's Done has closed.
type slowParent struct{ context.Context }

func (slowParent) Done() <-chan struct{} { return make(chan struct{}) }

func (slowParent) AfterFunc(func()) (stop func() bool) {
	return func() bool {
		time.Sleep(200 * time.Millisecond)
		return true
	}
}

func TestAHolderThatAsksAgainAsSoonAsItHearsOfALossGetsANewConnection(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	m := open(t, proxy.URL(), &pglock.Options{Lease: time.Hour})
	err := m.Do(slowParent{context.Background()}, "a", func(ctx context.Context) error {
		proxy.Cut()
		receive(t, ctx.Done())
		unlock(t, hold(t, m, exclusive("b")))
		return nil
	})
	wantError(t, err, pglock.ErrLost)
}

func TestAHolderLearnsWithinTheLeaseThatAProxyClosedTheServersSide(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	l := hold(t, open(t, proxy.URL(), &pglock.Options{Lease: shortLease}), exclusive("a"))
	proxy.CutServers()
	wantError(t, awaitEnd(t, l.Context()), pglock.ErrLost)
}

func TestUnlockInAPartitionReturnsAndReportsTheDoubt(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	l := hold(t, open(t, proxy.URL(), &pglock.Options{Lease: shortLease}), exclusive("a"))
	proxy.Silence(pgtest.Both)
	wantError(t, l.Unlock(), pglock.ErrLost)
}

func TestAWaiterSurvivesItsBackendsTermination(t *testing.T) {
	db := newDatabase(t)
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), open(t, db.url, nil), pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	db.exec(`SELECT pg_terminate_backend(pid, 30000)` + fromManagers)
	db.awaitLocks(1, 1)
	db.exec(`SELECT pg_advisory_unlock(1)`)
	waiter.granted(t)
}

func TestLockWaitsThroughARestartAndTryLockSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, nil)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	m := open(t, server.URL(), &pglock.Options{Lease: shortLease, Logger: slog.New(slog.NewTextHandler(log, nil))})
	l := hold(t, m, exclusive("a"))
	server.Stop()
	wantError(t, awaitEnd(t, l.Context()), pglock.ErrLost)

	_, err = m.TryLock(t.Context(), "a")
	if !errors.Is(err, pglock.ErrUnavailable) || errors.Is(err, pglock.ErrLost) {
		t.Errorf("TryLock: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err = m.Lock(ctx, "a")
	wantError(t, err, context.DeadlineExceeded)
	wantError(t, err, pglock.ErrUnavailable)

	waiter := start(t.Context(), m, exclusive("a"))
	server.Restart()
	waiter.granted(t)
	m.Close()
	text, _ := os.ReadFile(log.Name())
	for _, want := range []string{"lost the connection", "cannot connect", "connected again"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the log lacks %q:\n%s", want, text)
		}
	}
}

func TestTokensGrowAcrossHoldersAndACrash(t *testing.T) {
	t.Parallel()
	// With these settings nothing but a synchronous commit writes WAL in time.
	server := pgtest.NewServer(t, &pgtest.Options{Settings: map[string]string{
		"synchronous_commit": "off", "wal_writer_delay": "10s", "autovacuum": "off",
	}})
	opts := &pglock.Options{Fencing: true}
	managers := []*pglock.Manager{open(t, server.URL(), opts), open(t, server.URL(), opts)}
	var last int64
	for range 2 {
		for i := range 20 {
			err := managers[i%2].Do(t.Context(), "a", func(ctx context.Context) error {
				if token := pglock.Token(ctx); token <= last {
					return fmt.Errorf("token %d follows %d", token, last)
				}
				last = pglock.Token(ctx)
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		server.Crash()
		server.Restart()
	}
}

func TestATokenThatCannotCommitDoesNotKeepTheLock(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, &pgtest.Options{Settings: map[string]string{"synchronous_standby_names": "absent"}})
	db := observe(t, server.URL())
	m := open(t, db.url, &pglock.Options{Fencing: true, Lease: shortLease})
	_, err := m.TryLock(t.Context(), "a")
	wantError(t, err, pglock.ErrUnavailable)
	db.awaitLocks(0, 0)
}

func TestAWaitersTokenIsDrawnAfterItsGrant(t *testing.T) {
	db := newDatabase(t)
	opts := &pglock.Options{Fencing: true}
	db.exec(`SELECT pg_advisory_lock(1)`)
	waiter := start(t.Context(), open(t, db.url, opts), pglock.Request{Key: 1})
	db.awaitLocks(1, 1)
	meanwhile := hold(t, open(t, db.url, opts), exclusive("other")).Token()
	db.exec(`SELECT pg_advisory_unlock(1)`)
	if l := waiter.granted(t); l.Token() <= meanwhile || pglock.Token(l.Context()) != l.Token() {
		t.Errorf("token %d, and %d in the context, follows %d", l.Token(), pglock.Token(l.Context()), meanwhile)
	}
	if l := hold(t, open(t, db.url, nil), exclusive("plain")); l.Token() != 0 || pglock.Token(l.Context()) != 0 {
		t.Error("a lock without fencing has a token")
	}
}

func TestARoleWithoutPrivilegesCanDoEverything(t *testing.T) {
	db := newDatabase(t)
	role := db.conn.Config().Database + "_role"
	db.exec(`CREATE ROLE ` + role + ` LOGIN PASSWORD 'secret'; ALTER ROLE ` + role + ` SET default_transaction_read_only = on`)
	u := parseURL(t, db.url)
	u.User = url.UserPassword(role, "secret")
	m := open(t, u.String(), &pglock.Options{Fencing: true})
	db.exec(`SELECT pg_advisory_lock($1::bigint)`, pglock.Key("a"))
	waiter := start(t.Context(), m, shared("a"))
	db.awaitLocks(1, 1)
	db.exec(`SELECT pg_advisory_unlock_all()`)
	waiter.granted(t)
	hold(t, m, shared("a"))
	hold(t, m, shared("a"))
}

func parseURL(t *testing.T, s string) *url.URL {
	t.Helper()
	u, err := url.Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestAStandbyIsRefusedAndPassedOver(t *testing.T) {
	t.Parallel()
	primary := pgtest.NewServer(t, nil)
	standby := primary.Standby()
	_, err := pglock.Open(t.Context(), standby.URL(), nil)
	wantError(t, err, pglock.ErrStandby)
	wantError(t, pglock.AcquireInTx(t.Context(), begin(t, pgtest.ConnectTo(t, standby.URL())), exclusive("a")), pglock.ErrStandby)

	both := parseURL(t, standby.URL())
	both.Host += "," + parseURL(t, primary.URL()).Host
	hold(t, open(t, both.String(), nil), exclusive("a"))
	observe(t, primary.URL()).awaitLocks(1, 0)
}

func TestAPoolerIsRefusedBeforeAnythingIsSet(t *testing.T) {
	pooled := pgtest.PgBouncer(t, pgtest.URL(t), pgtest.TransactionMode, "default_pool_size = 1")
	_, err := pglock.Open(t.Context(), pooled, nil)
	wantError(t, err, pglock.ErrPooler)

	next := observe(t, pooled+"&default_query_exec_mode=simple_protocol")
	if n := next.number(`SELECT setting::int FROM pg_settings WHERE name = 'idle_session_timeout'`); n != 0 {
		t.Errorf("the next client inherited idle_session_timeout = %d", n)
	}
}

func TestASessionPoolerWorksOnceDeclared(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	pooled := pgtest.PgBouncer(t, db.url, pgtest.SessionMode)
	_, err := pglock.Open(t.Context(), pooled, nil)
	wantError(t, err, pglock.ErrPooler)

	opts := &pglock.Options{SessionPooler: true}
	first, second := open(t, pooled, opts), open(t, pooled, opts)
	hold(t, first, exclusive("a"))
	ctx, cancel := context.WithCancel(t.Context())
	waiter := start(ctx, second, exclusive("a"))
	db.awaitLocks(1, 1)
	cancel()
	waiter.failed(t, context.Canceled)
	db.awaitLocks(1, 0)

	waiter = start(t.Context(), second, exclusive("a"))
	db.awaitLocks(1, 1)
	first.Close()
	unlock(t, waiter.granted(t))
	hold(t, open(t, pooled, opts), exclusive("a")) // on a backend that has been used before
}

func TestLocksWorkOverTLS(t *testing.T) {
	t.Parallel()
	db := observe(t, pgtest.NewTLSServer(t).URL())
	l := hold(t, open(t, db.url, nil), exclusive("a"))
	waiter := start(t.Context(), open(t, db.url, nil), exclusive("a"))
	db.awaitLocks(1, 1)
	unlock(t, l)
	unlock(t, waiter.granted(t))
}
