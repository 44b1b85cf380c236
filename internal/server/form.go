package server

import (
	"maps"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/decant-db/decant/internal/server/report"
)

// A form is a report's parameters as a page shows them.
type form struct {
	*report.Report
	Action string
	Fields []field
	// Problems are the faults that belong to no field.
	Problems []string
	// Age says in words how old a download may be, or is empty.
	Age string
}

type field struct {
	report.Param
	ID, Label, Value string
	// Input is the type of the HTML input, or "choice" for yes and no.
	Input    string
	Required bool
	Fault    string
	Focus    bool // it is the first at fault
}

// wallClock matches what a browser's date and time picker can show.
var wallClock = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?)?$`)

func newForm(root string, r *report.Report, values url.Values, faults report.Faults) form {
	f := form{Report: r, Action: root + "reports/" + url.PathEscape(r.Name)}
	if r.MaxAge > 0 {
		f.Age = inWords(r.MaxAge)
	}
	faults = maps.Clone(faults)
	focused := false
	for _, p := range r.Params {
		label := strings.ReplaceAll(p.Name, "_", " ")
		field := field{
			Param: p, ID: r.Name + "." + p.Name, Label: strings.ToUpper(label[:1]) + label[1:], Value: p.Default,
			Required: p.Default == "" && !p.Optional, Fault: faults[p.Name],
		}
		if given := values.Get(p.Name); given != "" {
			field.Value = given
		}
		field.chooseInput()
		field.Focus = field.Fault != "" && !focused
		focused = focused || field.Focus
		delete(faults, p.Name)
		f.Fields = append(f.Fields, field)
	}
	f.Problems = faults.Sentences()
	return f
}

// inWords gives a time in the largest unit that does not understate it.
func inWords(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return english.Plural(int(d/time.Hour), "hour", "")
	case d%time.Minute == 0:
		return english.Plural(int(d/time.Minute), "minute", "")
	default:
		return english.Plural(int(math.Ceil(d.Seconds())), "second", "")
	}
}

// chooseInput gives a field a picker, unless that would hide its value.
func (f *field) chooseInput() {
	f.Input = "text"
	switch {
	case f.Type == "boolean":
		f.Input = "choice"
		if b, err := strconv.ParseBool(strings.TrimSpace(f.Value)); err == nil {
			f.Value = strconv.FormatBool(b)
		}
	case f.Fault != "" && f.Value != "":
	case f.Type == "date":
		f.Input, f.Value = "date", strings.TrimSpace(f.Value)
	case strings.HasPrefix(f.Type, "timestamp") && wallClock.MatchString(f.Value):
		f.Input = "datetime-local"
	}
}
