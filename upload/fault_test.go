package upload_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/upload"
)

func (s *service) await(want upload.Stats) {
	s.t.Helper()
	eventually(s.t, "the queue", func() bool { return s.Stats() == want })
}

// lockTable keeps imports waiting until unlock is called.
func (s *service) lockTable() (unlock func()) {
	conn := pgtest.ConnectTo(s.t, s.db.Config().ConnString())
	_, err := conn.Exec(s.t.Context(), "BEGIN; LOCK secret_prices")
	must(s.t, err)
	return func() { must(s.t, conn.Close(s.t.Context())) }
}

func TestASlowSenderHoldsNoConnectionAndNoTurn(t *testing.T) {
	s := newService(t, upload.Options{MaxRunning: 1})
	conn, answer := s.begin("?shop=slow", len(twoPrices), twoPrices[:12])
	s.await(upload.Stats{Queued: 1})
	if held := s.db.Stat().AcquiredConns(); held != 0 {
		t.Errorf("%d connections are in use", held)
	}
	s.send("?shop=quick", "sku\nA\n").is(http.StatusOK, "")
	_, _ = io.WriteString(conn, twoPrices[12:])
	answer().is(http.StatusOK, "")
	s.hasRows("quick A, slow A 1.50, slow B 2.00")
}

func TestASenderThatStallsTricklesOrVanishesChangesNothing(t *testing.T) {
	s := newService(t, upload.Options{StallTimeout: 300 * time.Millisecond, ReceiveTimeout: time.Second})
	_, stalled := s.begin("?shop=n", 1000, twoPrices)
	stalled().is(http.StatusRequestTimeout, "too_slow")
	<-s.outcomes

	conn, _ := s.begin("?shop=n", 1000, twoPrices)
	conn.Close()
	if o := <-s.outcomes; o.Status != http.StatusBadRequest {
		t.Errorf("the outcome is %+v", o)
	}

	conn, _ = s.begin("?shop=n", 100_000, twoPrices)
	for len(s.outcomes) == 0 {
		_, _ = io.WriteString(conn, "\n")
		time.Sleep(20 * time.Millisecond)
	}
	if o := <-s.outcomes; o.Status != http.StatusRequestTimeout {
		t.Errorf("the outcome is %+v", o)
	}
	s.hasRows("")
}

func TestARefusalDoesNotWaitForTheBody(t *testing.T) {
	s := newService(t, upload.Options{MaxSize: 1000})
	_, answer := s.begin("?shop=n", 1<<30, "")
	answer().is(http.StatusRequestEntityTooLarge, "too_large")
	_, answer = s.begin("", 100, "")
	answer().is(http.StatusUnauthorized, "refused")
	s.do(http.MethodPost, "?shop=n", io.MultiReader(strings.NewReader(strings.Repeat("x", 2000)))).is(http.StatusRequestEntityTooLarge, "too_large")
}

func TestAUserWhoFillsTheQueueGivesWayToAnother(t *testing.T) {
	s := newService(t, upload.Options{MaxRunning: 1, MaxQueued: 2})
	var last func() *reply
	for i := range 3 {
		_, last = s.begin("?shop=greedy", 1000, "")
		s.await(upload.Stats{Queued: i + 1})
	}
	if r := s.send("?shop=greedy", twoPrices).is(http.StatusServiceUnavailable, "busy"); r.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	s.send("?shop=n", twoPrices).is(http.StatusOK, "")
	last().is(http.StatusServiceUnavailable, "busy")
}

func TestAClientThatLeavesDuringItsImportChangesNothing(t *testing.T) {
	s := newService(t, upload.Options{})
	unlock := s.lockTable()
	conn, _ := s.begin("?shop=n", len(twoPrices), twoPrices)
	s.await(upload.Stats{Running: 1})
	conn.Close()
	if o := <-s.outcomes; o.Status != 499 && o.Status != http.StatusServiceUnavailable {
		t.Errorf("the outcome is %+v", o)
	}
	unlock()
	s.hasRows("")
}

func TestTheWaitForATurnAndTheImportAreBounded(t *testing.T) {
	s := newService(t, upload.Options{MaxRunning: 1, QueueTimeout: 10 * time.Millisecond, ImportTimeout: time.Second, StallTimeout: 200 * time.Millisecond})
	unlock := s.lockTable()
	_, running := s.begin("?shop=n", len(twoPrices), twoPrices)
	s.await(upload.Stats{Running: 1})
	s.send("?shop=s", twoPrices).is(http.StatusServiceUnavailable, "busy")
	running().is(http.StatusGatewayTimeout, "timeout")
	unlock()
	s.hasRows("")
}
