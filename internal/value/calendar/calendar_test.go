package calendar_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/decant-db/decant/internal/value/calendar"
)

func TestDatesAgreeWithPackageTime(t *testing.T) {
	check := func(days int64) {
		wantYear, wantMonth, wantDay := time.Unix(days*86400+calendar.UnixSeconds, 0).UTC().Date()
		year, month, day := calendar.Date(days)
		if year != wantYear || month != int(wantMonth) || day != wantDay || calendar.Days(year, month, day) != days {
			t.Fatalf("day %d is %d-%d-%d, and back %d; want %d-%d-%d", days, year, month, day, calendar.Days(year, month, day), wantYear, wantMonth, wantDay)
		}
	}
	for days := int64(-150_000); days < 150_000; days++ { // a whole era each way
		check(days)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		check(int64(int32(r.Uint32())))
	}
	check(math.MinInt32)
	check(math.MaxInt32)
}
