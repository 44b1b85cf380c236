package pgsession

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/testing/pgtest"
)

func TestATransitionThatMovedIsADisagreement(t *testing.T) {
	rules, err := os.ReadFile("/usr/share/zoneinfo/Europe/Berlin")
	if err != nil {
		t.Skipf("needs the system's time zone files: %v", err)
	}
	session, err := Begin(t.Context(), pgtest.Connect(t), ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if err := session.Pin("Europe/Berlin"); err != nil {
		t.Fatal(err)
	}

	transition := time.Date(1990, time.September, 30, 1, 0, 0, 0, time.UTC)
	stored := func(t time.Time) []byte { return binary.BigEndian.AppendUint64(nil, uint64(t.Unix())) }
	for _, shift := range []time.Duration{0, time.Hour, -time.Hour, time.Second} {
		moved, err := time.LoadLocationFromTZData("moved", bytes.Replace(rules, stored(transition), stored(transition.Add(shift)), 1))
		if err != nil {
			t.Fatal(err)
		}
		if agrees, err := session.agreesWith(moved); err != nil || agrees != (shift == 0) {
			t.Errorf("moved by %v: got %t, %v", shift, agrees, err)
		}
	}
}
