package xlsx

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/value/calendar"
)

func TestASerialReadsBackAsTheDoubleThatExcelComputes(t *testing.T) {
	written := func(days, clock int64) string {
		text := strings.TrimSuffix(string(appendSerial(nil, days, clock)), "</v></c>")
		if got, err := strconv.ParseFloat(text, 64); err != nil || got != float64(days)+float64(clock)/calendar.Day {
			t.Fatalf("day %d at %d µs is written as %s", days, clock, text)
		}
		return text
	}
	r := rand.New(rand.NewPCG(1, 2))
	last := serialOfDay(lastExcelDay)
	for range 20_000 {
		for _, days := range []int64{0, coarseFrom - 1, coarseFrom, 45_000, last, r.Int64N(last)} {
			written(days, r.Int64N(calendar.Day))
			written(days, r.Int64N(86400)*calendar.Second)
		}
	}
	for clock, want := range map[int64]string{0: "45000", 12 * calendar.Hour: "45000.5", 90 * calendar.Minute: "45000.0625"} {
		if got := written(45_000, clock); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := written(last-1, calendar.Day-1); got != strconv.FormatInt(last, 10) {
		t.Errorf("a time that rounds to midnight is written as %s", got)
	}
}
