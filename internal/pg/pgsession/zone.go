package pgsession

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	isoOffset = regexp.MustCompile(`^([+-])(0\d|1[0-5])(?::?([0-5]\d))?$`)
	// PostgreSQL reads a name with a digit that is not in its database as a
	// POSIX rule, so that Tokyo9 is nine hours west. These are all the IANA
	// names that have one.
	ianaName = regexp.MustCompile(`(?i)^(?:[a-z][a-z_/-]*|(?:Etc/)?GMT[+-]?0|Etc/GMT[+-]1?\d|EST5EDT|CST6CDT|MST7MDT|PST8PDT)$`)
)

// CheckZone returns an error unless zone has the form of an IANA name, such
// as Asia/Tokyo, or of an ISO 8601 offset, such as +09:00. Whether a name
// exists is for the server to say.
func CheckZone(zone string) error {
	_, err := zoneSetting(zone)
	return err
}

// zoneSetting returns the value for TimeZone, which holds no quote.
func zoneSetting(zone string) (string, error) {
	if m := isoOffset.FindStringSubmatch(zone); m != nil {
		west := "-" // POSIX counts the other way
		if m[1] == "-" {
			west = "+"
		}
		minutes := cmp.Or(m[3], "00")
		return fmt.Sprintf("<%s%s%s>%s%s:%s", m[1], m[2], minutes, west, m[2], minutes), nil
	}
	if zone == "Z" {
		return "UTC", nil
	}
	if !ianaName.MatchString(zone) {
		return "", fmt.Errorf("time zone %q is neither an IANA name, such as Asia/Tokyo, nor an ISO offset, such as +09:00", zone)
	}
	return zone, nil
}

// The two sides' rules for a zone are compared from 1850 to 2050.
const (
	probeStart = -3_786_825_600
	probeStep  = 7 * 86400
	probeCount = 10_436
	probeEnd   = probeStart + probeCount*probeStep
)

// probeSQL sums the server's offsets, each weighted by its place: once a week,
// and then at the instants in an array.
const probeSQL = `SELECT sum(i * date_part('timezone', to_timestamp(instant))::int8)::int8 FROM (
	SELECT %d + i * %d, i FROM generate_series(1::int8, %d) AS i
	UNION ALL SELECT * FROM unnest('{%s}'::int8[]) WITH ORDINALITY) AS probe(instant, i)`

// Location returns the Session's time zone as Go knows it. It returns nil if
// Go does not know the zone, as with a POSIX rule, or if the two sides' zone
// databases disagree about it: only the server can then work out an offset.
// The answer is kept with the connection.
func (s *Session) Location() (*time.Location, error) {
	conn := s.Conn.PgConn()
	zone := conn.ParameterStatus("TimeZone")
	if zone == "UTC" || zone == "Etc/UTC" || zone == "GMT" {
		return time.UTC, nil
	}
	key := "decant.location." + zone
	if known, ok := conn.CustomData()[key].(*time.Location); ok {
		return known, nil
	}

	location, err := time.LoadLocation(zone)
	if err == nil {
		agrees, err := s.agreesWith(location)
		if err != nil {
			return nil, err
		}
		if !agrees {
			location = nil
		}
	}
	conn.CustomData()[key] = location
	return location, nil
}

// agreesWith reports whether the Session's zone has the offsets of location.
// Weekly probes find a transition that only the server knows. Probes on both
// sides of each of location's transitions find one that has moved.
func (s *Session) agreesWith(location *time.Location) (bool, error) {
	offsetAt := func(instant int64) int64 {
		_, offset := time.Unix(instant, 0).In(location).Zone()
		return int64(offset)
	}
	var ours, theirs int64
	for i := int64(1); i <= probeCount; i++ {
		ours += i * offsetAt(probeStart+i*probeStep)
	}
	var instants []string
	for _, transition := range transitions(location) {
		for _, instant := range []int64{transition - 1, transition} {
			instants = append(instants, strconv.FormatInt(instant, 10))
			ours += int64(len(instants)) * offsetAt(instant)
		}
	}
	sql := fmt.Sprintf(probeSQL, int64(probeStart), probeStep, probeCount, strings.Join(instants, ","))
	err := s.QueryValue(sql, &theirs)
	return ours == theirs, err
}

// transitions returns the instants at which location's offset may change.
func transitions(location *time.Location) (instants []int64) {
	for at := int64(probeStart); at < probeEnd; {
		_, end := time.Unix(at, 0).In(location).ZoneBounds()
		if end.IsZero() {
			break
		}
		// On the last day of a leap year, ZoneBounds can give an end that has passed.
		if end.Unix() <= at {
			at += 86400
			continue
		}
		at = end.Unix()
		instants = append(instants, at)
	}
	return instants
}
