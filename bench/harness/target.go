package harness

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Target is a bound on one side's figure, most often as a multiple of another
// side's. The page reports it as met or missed; a miss fails no run.
type Target struct {
	Side    string
	Metric  Metric
	Kind    targetKind
	Bound   float64
	Against string `json:",omitempty"`
	Why     string `json:",omitempty"`
	Quote   bool   `json:",omitempty"`
}

type targetKind string

const (
	faster  targetKind = "faster"
	atMost  targetKind = "at most"
	atLeast targetKind = "at least"
	limit   targetKind = "limit"
)

// Faster wants side to be at least factor times as fast as another.
func Faster(side string, factor float64, than string) Target {
	return Target{Side: side, Metric: Time, Kind: faster, Bound: factor, Against: than}
}

// AtMost wants side's figure to be at most factor times another's.
func AtMost(side string, metric Metric, factor float64, of string) Target {
	return Target{Side: side, Metric: metric, Kind: atMost, Bound: factor, Against: of}
}

// AtLeast wants side's figure to be at least factor times another's.
func AtLeast(side string, metric Metric, factor float64, of string) Target {
	return Target{Side: side, Metric: metric, Kind: atLeast, Bound: factor, Against: of}
}

// Limit wants side's figure to be at most value. It is for memory and
// allocations, which do not drift as times do.
func Limit(side string, metric Metric, value float64) Target {
	return Target{Side: side, Metric: metric, Kind: limit, Bound: value}
}

// BoundBy adds what bounds the figure, which the page gives if the target is missed.
func (t Target) BoundBy(why string) Target {
	t.Why = why
	return t
}

// Quoted puts the ratio that was reached in the README, if its comparison is a headline.
func (t Target) Quoted() Target {
	t.Quote = true
	return t
}

// phrase says the ratio that was reached, as in "2× as fast as psql".
func (t Target) phrase(r *result) string {
	ratio := significant(t.reached(r))
	if t.Kind == faster {
		return fmt.Sprintf("%s× as fast as %s", ratio, t.Against)
	}
	return fmt.Sprintf("%s× the %s of %s", ratio, strings.ToLower(t.Metric.Name), t.Against)
}

func (c Comparison) checkTargets() error {
	for _, t := range c.Targets {
		names := []string{t.Side, t.Against}
		if t.Kind == limit {
			names = names[:1]
		}
		for _, name := range names {
			if !slices.ContainsFunc(c.Sides, func(s Side) bool { return s.Name == name }) {
				return fmt.Errorf("a target names %q, which is not a side", name)
			}
		}
	}
	return nil
}

// reached returns the figure to hold against the bound, or NaN if a side has none.
func (t Target) reached(r *result) float64 {
	ours, theirs := r.samples(t.Side, t.Metric), r.samples(t.Against, t.Metric)
	if t.Kind == limit {
		return median(ours)
	}
	if t.Kind == faster {
		ours, theirs = theirs, ours
	}
	ratios := make([]float64, min(len(ours), len(theirs)))
	for i := range ratios {
		ratios[i] = 1
		if ours[i] != theirs[i] { // two zeros are level
			ratios[i] = ours[i] / theirs[i]
		}
	}
	return median(ratios)
}

// cells returns the target's row: what is wanted, what was reached, and the verdict.
func (t Target) cells(r *result) []string {
	got, metric := t.reached(r), strings.ToLower(t.Metric.Name)
	wanted := fmt.Sprintf("%s: %s %s %s× that of %s", t.Side, metric, t.Kind, significant(t.Bound), t.Against)
	reached, met := significant(got)+"×", got >= t.Bound
	switch t.Kind {
	case faster:
		wanted = fmt.Sprintf("%s: at least %s× as fast as %s", t.Side, significant(t.Bound), t.Against)
	case atMost:
		met = got <= t.Bound
	case limit:
		wanted = fmt.Sprintf("%s: %s at most %s", t.Side, metric, t.Metric.Unit.Format(t.Bound))
		reached, met = t.Metric.Unit.Format(got), got <= t.Bound
	}
	switch {
	case math.IsNaN(got):
		return []string{wanted, notMeasured, "not measured"}
	case met:
		return []string{wanted, reached, "met"}
	case t.Why != "":
		return []string{wanted, reached, "**missed**: " + t.Why}
	default:
		return []string{wanted, reached, "**missed**"}
	}
}
