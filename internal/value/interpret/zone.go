package interpret

import (
	"time"

	"github.com/decant-db/decant/internal/value/calendar"
)

// A zone turns wall-clock times into instants.
type zone struct {
	location *time.Location
	// The last day that was far from any change of offset, and its offset.
	day    int64
	offset int
}

func (z *zone) offsetAt(instant int64) int {
	days, clock := calendar.Split(instant)
	_, offset := time.Unix(days*86400+clock/calendar.Second+calendar.UnixSeconds, 0).In(z.location).Zone()
	return offset
}

// offsetOfWall returns the offset of a wall-clock time on the day, by
// PostgreSQL's rule: a time that happens twice takes the offset after the
// change, and one that is skipped the offset before it.
func (z *zone) offsetOfWall(day, wall int64) int {
	if day == z.day {
		return z.offset
	}
	before, after := z.offsetAt((day-1)*calendar.Day), z.offsetAt((day+2)*calendar.Day)
	if before == after {
		z.day, z.offset = day, before
		return before
	}
	if z.offsetAt(wall-int64(after)*calendar.Second) == after {
		return after
	}
	return before
}
