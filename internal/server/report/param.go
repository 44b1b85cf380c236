package report

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// maxValueSize is the most bytes that a parameter's value may have.
const maxValueSize = 4096

// A Param is a value that a report asks for.
type Param struct {
	Name string
	// Type is the SQL type to which the value is cast.
	Type string
	// Default stands in for an empty value. If it is empty too, the value is
	// NULL when Optional is set, and is otherwise required.
	Default  string
	Optional bool

	line int
}

// A paramType checks a value and returns the one spelling of it that is bound,
// so that requests for the same value share a result.
type paramType struct {
	wanted    string // completes "must be"
	canonical func(string) (string, bool)
}

var paramTypes = map[string]paramType{
	"text":        {"UTF-8 text", canonicalText},
	"integer":     {"a whole number, up to about 2 billion", canonicalInteger(32)},
	"bigint":      {"a whole number", canonicalInteger(64)},
	"numeric":     {"a number, such as 12.50", matching(`^[+-]?(\d+\.?\d*|\.\d+)$`)},
	"boolean":     {"true or false", canonicalBoolean},
	"uuid":        {"a UUID", matching(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)},
	"date":        {"a date, such as 2024-07-31", canonicalTime(time.DateOnly)},
	"timestamp":   {"a date and time, such as 2024-07-31T08:30", canonicalLocal},
	"timestamptz": {"a date and time, such as 2024-07-31T08:30 or 2024-07-31T08:30+02:00", canonicalInstant},
}

var typeAliases = map[string]string{"int": "integer", "bool": "boolean", "decimal": "numeric"}

var canonicalLocal = canonicalTime(localLayout, minuteLayout, time.DateOnly)

const (
	minuteLayout = "2006-01-02T15:04"
	localLayout  = "2006-01-02T15:04:05.999999"
)

// resolve returns the value to bind for text, which is empty for NULL.
func (p *Param) resolve(text string) (string, error) {
	if p.Type != "text" {
		text = strings.TrimSpace(text)
	}
	switch {
	case text == "" && p.Default == "" && !p.Optional:
		return "", errors.New("needs a value")
	case text == "":
		return p.Default, nil
	case len(text) > maxValueSize:
		return "", fmt.Errorf("is longer than %d bytes", maxValueSize)
	}
	value, ok := paramTypes[p.Type].canonical(text)
	if !ok {
		return "", errors.New("must be " + paramTypes[p.Type].wanted)
	}
	return value, nil
}

func canonicalText(text string) (string, bool) {
	return text, utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

func canonicalInteger(bits int) func(string) (string, bool) {
	return func(text string) (string, bool) {
		n, err := strconv.ParseInt(text, 10, bits)
		return strconv.FormatInt(n, 10), err == nil
	}
}

func canonicalBoolean(text string) (string, bool) {
	b, err := strconv.ParseBool(text)
	return strconv.FormatBool(b), err == nil
}

func matching(pattern string) func(string) (string, bool) {
	valid := regexp.MustCompile(pattern)
	return func(text string) (string, bool) { return strings.ToLower(text), valid.MatchString(text) }
}

// canonicalTime reads any of the layouts, and writes the first.
func canonicalTime(layouts ...string) func(string) (string, bool) {
	return func(text string) (string, bool) {
		for _, layout := range layouts {
			t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
			_, offset := t.Zone()
			// PostgreSQL has no year 0, no offset of 16 hours, and no nanoseconds.
			if err == nil && t.Year() > 0 && max(offset, -offset) < 16*3600 && t.Nanosecond()%1000 == 0 {
				return t.Format(layouts[0]), true
			}
		}
		return "", false
	}
}

// canonicalInstant leaves a time with no offset to the server's time zone.
func canonicalInstant(text string) (string, bool) {
	if value, ok := canonicalLocal(text); ok {
		return value, true
	}
	return canonicalTime(localLayout+"Z07:00", minuteLayout+"Z07:00", localLayout+"Z07", minuteLayout+"Z07")(text)
}
