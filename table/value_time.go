package table

import (
	"math"
	"time"

	"github.com/decant-db/decant/internal/value/calendar"
)

// Date returns the day that t shows in its own location. A day that an int32
// cannot count, over five million years away, becomes an infinity.
func Date(t time.Time) Value {
	_, offset := t.Zone()
	seconds := t.Unix() + int64(offset) - calendar.UnixSeconds
	days := seconds / 86400
	if seconds%86400 < 0 {
		days--
	}
	return DateFromDays(int32(min(max(days, math.MinInt32), math.MaxInt32)))
}

// TimeOfDay returns the time that is sinceMidnight after 00:00, cut to
// microseconds. It panics unless that is from 0 to 24 hours.
func TimeOfDay(sinceMidnight time.Duration) Value {
	if sinceMidnight < 0 || sinceMidnight > 24*time.Hour {
		panic("table: TimeOfDay needs a duration from 0 to 24 hours")
	}
	return Value{kind: KindTimeOfDay, num: sinceMidnight.Microseconds()}
}

// Timestamp returns the date and time that t shows in its own location, cut
// to microseconds. A time over 292,000 years away becomes an infinity.
func Timestamp(t time.Time) Value {
	_, offset := t.Zone()
	return TimestampFromMicros(microsOf(t, offset))
}

// TimestampTZ returns the instant t, to be shown at t's offset. It has the
// precision and range of [Timestamp].
func TimestampTZ(t time.Time) Value {
	_, offset := t.Zone()
	return TimestampTZFromMicros(microsOf(t, 0), offset)
}

func microsOf(t time.Time, offset int) int64 {
	const limit = math.MaxInt64/calendar.Second - 2*86400 // leaves room for an offset
	switch seconds := t.Unix() + int64(offset) - calendar.UnixSeconds; {
	case seconds > limit:
		return math.MaxInt64
	case seconds < -limit:
		return math.MinInt64
	default:
		return seconds*calendar.Second + int64(t.Nanosecond()/1000)
	}
}

// DateFromDays returns the date that is days after 2000-01-01. As in
// PostgreSQL, the largest and smallest int32 are infinity and -infinity.
func DateFromDays(days int32) Value { return Value{kind: KindDate, num: int64(days)} }

// TimestampFromMicros returns the timestamp that is micros after 2000-01-01
// 00:00. As in PostgreSQL, the largest and smallest int64 are infinity and
// -infinity.
func TimestampFromMicros(micros int64) Value { return Value{kind: KindTimestamp, num: micros} }

// TimestampTZFromMicros is like [TimestampFromMicros] for an instant, counted
// in UTC, that is shown at offset seconds east of it.
func TimestampTZFromMicros(micros int64, offset int) Value {
	return Value{kind: KindTimestampTZ, num: micros, offset: int32(offset)}
}

// Days returns the count of a KindDate, as [DateFromDays] takes it.
func (v Value) Days() int32 {
	v.mustBe(1<<KindDate, "Days")
	return int32(v.num)
}

// TimeOfDay returns the time since midnight of a KindTimeOfDay.
func (v Value) TimeOfDay() time.Duration {
	v.mustBe(1<<KindTimeOfDay, "TimeOfDay")
	return time.Duration(v.num) * time.Microsecond
}

// Micros returns the microseconds since midnight of a KindTimeOfDay, or the
// count of a KindTimestamp or KindTimestampTZ as [TimestampFromMicros] takes it.
func (v Value) Micros() int64 {
	v.mustBe(microKinds, "Micros")
	return v.num
}

// Offset returns the seconds east of UTC at which a KindTimestampTZ is shown.
// It is 0 for every other kind.
func (v Value) Offset() int { return int(v.offset) }

// Infinity returns 1 for a date or timestamp that is infinity, -1 for one
// that is -infinity, and 0 for every other value.
func (v Value) Infinity() int {
	last := int64(math.MaxInt64)
	if v.kind == KindDate {
		last = math.MaxInt32
	}
	switch {
	case !calendarKinds.has(v.kind):
		return 0
	case v.num == last:
		return 1
	case v.num == -last-1:
		return -1
	}
	return 0
}

// Time returns a KindDate, KindTimestamp or KindTimestampTZ as a time in UTC.
// An infinity gives a time beyond every finite value of its kind; see
// [Value.Infinity].
func (v Value) Time() time.Time {
	v.mustBe(calendarKinds, "Time")
	if v.kind == KindDate {
		return time.Unix(v.num*86400+calendar.UnixSeconds, 0).UTC()
	}
	return time.Unix(v.num/calendar.Second+calendar.UnixSeconds, v.num%calendar.Second*1000).UTC()
}
