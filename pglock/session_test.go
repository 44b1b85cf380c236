package pglock

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestASlowReplyIsFollowedByAHeartbeatAtOnce(t *testing.T) {
	const lease = time.Hour
	for delay, want := range map[time.Duration]bool{lease / 8: false, lease / 3: true} {
		sentAt := time.Now().Add(-delay)
		s := newSession(&conn{leasedAt: sentAt}, lease, false)
		s.busy, s.sentAt = true, sentAt
		if got := s.receive(new(reply)) != nil; got != want {
			t.Errorf("after a reply that took %v: heartbeat = %v, want %v", delay, got, want)
		}
	}
}

// Left at zero, these are the system's, and Linux gives up on a reply that is not
// acknowledged after a quarter of an hour.
func TestTheServersTCPTimeoutsOutlastTheLease(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of these settings")
	}
	config, err := pgconn.ParseConfig(pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	units := map[string]time.Duration{"tcp_keepalives_idle": time.Second, "tcp_user_timeout": time.Millisecond}
	for name := range units {
		config.RuntimeParams[name] = "30s" // as a role or a database might
	}
	c, err := dial(t.Context(), config, &Options{Lease: maxLease})
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	for name, unit := range units {
		rows, err := c.exec(t.Context(), `SELECT setting FROM pg_settings WHERE name = '`+name+`'`)
		if err != nil {
			t.Fatal(err)
		}
		if got := time.Duration(rows[0]) * unit; got <= maxLease {
			t.Errorf("%s is %v, within the lease of %v", name, got, maxLease)
		}
	}
}

func TestPausesDoubleUpToTheirLimitAndAreJittered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pause := backoff{limit: time.Second}
		seen := make(map[time.Duration]bool)
		for i := range 20 {
			start := time.Now()
			if err := pause.sleep(t.Context()); err != nil {
				t.Fatal(err)
			}
			got, longest := time.Since(start), min(firstPause<<i, pause.limit)
			if got > longest || got < longest/2 {
				t.Errorf("pause %d took %v, want from half of %v to all of it", i, got, longest)
			}
			seen[got] = true
		}
		if len(seen) < 15 {
			t.Errorf("only %d of 20 pauses differ", len(seen))
		}
	})
}
