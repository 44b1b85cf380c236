package admission

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// runAll has each client, named by a letter, ask in that order for a second's
// work. It returns the order in which they ran, and in which they were refused.
func runAll(t *testing.T, limits Limits, clients string) (ran, refused string) {
	synctest.Test(t, func(t *testing.T) {
		q := New(limits)
		var mu sync.Mutex
		var all sync.WaitGroup
		for name := range strings.SplitSeq(clients, "") {
			all.Go(func() {
				p, err := q.Enter(name, nil)
				if err == nil {
					defer p.Leave()
					err = p.Await(t.Context())
				}
				mu.Lock()
				if err != nil {
					refused += name
				} else {
					ran += name
					defer time.Sleep(time.Second)
				}
				mu.Unlock()
			})
			time.Sleep(time.Millisecond)
		}
		all.Wait()
		if running, queued := q.Count(); running+queued+len(q.clients) != 0 {
			t.Errorf("left: %d running, %d queued, %d clients", running, queued, len(q.clients))
		}
	})
	return ran, refused
}

func TestTurnsAndPlacesAreSharedBetweenClients(t *testing.T) {
	for _, c := range []struct {
		name                  string
		limits                Limits
		clients, ran, refused string
	}{
		{"clients alternate", Limits{1, 10, time.Hour}, "aaaabbc", "aabcaba", ""},
		{"the fewest turns go first", Limits{2, 10, time.Hour}, "aaaab", "aabaa", ""},
		{"one client may have it all", Limits{1, 2, time.Hour}, "aaaa", "aaa", "a"},
		{"a newcomer displaces the busiest", Limits{1, 4, time.Hour}, "aaaaabbb", "aabab", "aab"},
		{"equals displace nobody", Limits{1, 2, time.Hour}, "abcd", "abc", "d"},
		{"a turn is never taken away", Limits{2, 0, time.Hour}, "aab", "aa", "b"},
		{"a wait is bounded", Limits{1, 5, 1500 * time.Millisecond}, "abc", "ab", "c"},
	} {
		if ran, refused := runAll(t, c.limits, c.clients); ran != c.ran || refused != c.refused {
			t.Errorf("%s: %q ran and %q were refused, want %q and %q", c.name, ran, refused, c.ran, c.refused)
		}
	}
}

func TestASharedPlaceMovesToTheShorterLine(t *testing.T) {
	q := New(Limits{Running: 1, Queued: 3, Wait: time.Hour})
	var places []*Place
	var displaced []int
	for i := range 4 {
		p, _ := q.Enter("busy", func() { displaced = append(displaced, i) })
		places = append(places, p)
	}
	places[3].Share("quiet")
	if _, err := q.Enter("third", nil); err != nil || len(displaced) != 1 || displaced[0] != 2 {
		t.Errorf("got %v, and %v were displaced", err, displaced)
	}
	if err := places[2].Await(t.Context()); !errors.Is(err, ErrBusy) {
		t.Errorf("a displaced place gave %v", err)
	}
}

func TestTheLimitsHoldWhateverHappens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := New(Limits{Running: 2, Queued: 4})
		held := map[*Place]bool{}
		places := []*Place{{queue: q}}
		name := rapid.SampledFrom([]string{"a", "b", "c"})
		pick := func(t *rapid.T) *Place { return places[rapid.IntRange(0, len(places)-1).Draw(t, "place")] }
		t.Repeat(map[string]func(*rapid.T){
			"enter": func(t *rapid.T) {
				var p *Place
				p, err := q.Enter(name.Draw(t, "client"), func() { delete(held, p) })
				if err == nil {
					places, held[p] = append(places, p), true
				} else if len(held) < 6 {
					t.Fatalf("refused with %d places held", len(held))
				}
			},
			"try":   func(t *rapid.T) { pick(t).TryTurn() },
			"share": func(t *rapid.T) { pick(t).Share(name.Draw(t, "client")) },
			"leave": func(t *rapid.T) { p := pick(t); p.Leave(); delete(held, p) },
			"": func(t *rapid.T) {
				if running, queued := q.Count(); running > 2 || running+queued != len(held) || len(held) > 6 {
					t.Fatalf("%d running and %d queued, with %d held", running, queued, len(held))
				}
			},
		})
	})
}

func TestAnAddressLeavesOutThePortAndAnIPv6Host(t *testing.T) {
	for remote, want := range map[string]string{
		"192.0.2.1:5":            "192.0.2.1",
		"[::ffff:192.0.2.1]:5":   "192.0.2.1",
		"[2001:db8:0:1::7]:5":    "2001:db8:0:1::/64",
		"[fe80::1%eth0]:5":       "fe80::/64",
		"a socket with no ports": "a socket with no ports",
	} {
		if got := Address(&http.Request{RemoteAddr: remote}); got != want {
			t.Errorf("%s gave %q, want %q", remote, got, want)
		}
	}
}
