package xlsx

import (
	"bytes"
	"strconv"

	"github.com/decant-db/decant/internal/value/calendar"
	"github.com/decant-db/decant/table"
)

// planMeasure makes numbers of a text column's amounts or durations, if its
// hints ask for numbers.
func (c *column) planMeasure(measure table.Measure) {
	asNumber := c.hints.NumberFormat != formatText && (c.hints.NumberFormat != "" || c.hints.Total != "")
	switch {
	case !asNumber && c.hints.NumberFormat == "":
		c.appendCell = func(e *cellEncoder, dst []byte, c *column, v table.Value) []byte {
			if _, ok := parseDuration(v.Bytes()); ok || measure == table.MeasureMoney {
				e.notes.Measures++
			}
			return e.appendText(dst, c, v)
		}
	case asNumber && measure == table.MeasureMoney:
		c.appendCell, c.kind, c.fixedScale = (*cellEncoder).appendMoney, table.KindDecimal, true
		c.reserve = exactDigits + len("-.")
	case asNumber && measure == table.MeasureDuration:
		c.appendCell, c.kind, c.reserve = (*cellEncoder).appendDuration, table.KindTimeOfDay, len("10000:00:00")
	}
}

// appendMoney reads an amount by its digits alone, since its symbol and its
// separators depend on a locale.
func (e *cellEncoder) appendMoney(dst []byte, c *column, v table.Value) []byte {
	text := v.Bytes()
	var units uint64
	count := 0
	for _, b := range text {
		if b-'0' <= 9 {
			units, count = units*10+uint64(b-'0'), count+1
		}
	}
	const mostDigits = 19 // of any uint64
	if count == 0 || count > mostDigits || c.scale < 0 || c.scale > exactDigits {
		return e.appendMadeText(dst, c, v)
	}

	digits := e.scratch[:0]
	if bytes.ContainsAny(text, "-(−") {
		digits = append(digits, '-')
	}
	unit := uint64(1)
	for range c.scale {
		unit *= 10
	}
	digits = strconv.AppendUint(digits, units/unit, 10)
	if point := len(digits); c.scale > 0 {
		digits = strconv.AppendUint(digits, unit+units%unit, 10) // the leading 1 keeps the zeros
		digits[point] = '.'
	}
	e.scratch = digits
	if c.analyse(digits).asText {
		return e.appendMadeText(dst, c, v)
	}
	return e.appendDecimal(dst, c, table.Borrow(table.KindDecimal, digits))
}

// appendDuration writes a count of days. A spreadsheet cannot show a negative
// one, and a month or a calendar day has no fixed length, so those stay text.
func (e *cellEncoder) appendDuration(dst []byte, c *column, v table.Value) []byte {
	micros, ok := parseDuration(v.Bytes())
	if !ok {
		return e.appendMadeText(dst, c, v)
	}
	days, clock := calendar.Split(micros)
	return appendSerial(e.beginNumber(dst, c, styleElapsed), days, clock)
}

// parseDuration reads hours, minutes and seconds, such as 36:00:00.5.
func parseDuration(text []byte) (micros int64, ok bool) {
	const mostHourDigits = 7 // Excel shows no more days than there are up to the year 9999
	clock, fraction, _ := bytes.Cut(text, []byte("."))
	hours := len(clock) - len(":00:00")
	if hours < 1 || hours > mostHourDigits || clock[hours] != ':' || clock[hours+3] != ':' || len(fraction) > 6 {
		return 0, false
	}
	ok = true
	number := func(digits []byte) (n int64) {
		for _, b := range digits {
			n, ok = n*10+int64(b-'0'), ok && b-'0' <= 9
		}
		return n
	}
	seconds := (number(clock[:hours])*60+number(clock[hours+1:hours+3]))*60 + number(clock[hours+4:])
	micros = number(fraction)
	for range 6 - len(fraction) {
		micros *= 10
	}
	return seconds*calendar.Second + micros, ok
}
