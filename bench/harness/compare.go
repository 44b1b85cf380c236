package harness

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	minRounds = 5
	// loopTime is how long one trial of a PerOp comparison should take.
	loopTime = 100 * time.Millisecond
)

// A Comparison is several ways to do one job.
type Comparison struct {
	Title   string
	Note    string   // Markdown that goes above the table
	Sides   []Side   `json:"-"`
	Show    []Metric // the table's columns; Time and Allocs if empty
	Chart   Metric   `json:",omitzero"` // drawn as bars, if set
	Targets []Target `json:",omitempty"`

	// Headline puts the table on the front page, and gives it a row in the README.
	Headline bool `json:",omitempty"`

	// Rounds is raised to five if it is less.
	Rounds int `json:"-"`
	// PerOp sets Trial.N so that a trial takes about 100 ms, and divides time
	// and allocations by it.
	PerOp bool `json:"-"`
	// Slow counts the checked run as the first round, for sides that take too
	// long to run once more.
	Slow bool `json:"-"`
	// Once makes the checked run the only one, for figures that do not drift,
	// such as memory. Say so in the Note.
	Once bool `json:"-"`
}

// A Side is one way to do the job.
type Side struct {
	Name string
	Run  func(*Trial) error
	// Check verifies what the side's first Run has just produced. It is not
	// timed, and may be nil if Run fails on a wrong result.
	Check func() error
	// Skip is the reason why the side cannot run here, such as "not installed".
	Skip string
}

// A result is a comparison with its measurements.
type result struct {
	Comparison

	X        float64 `json:",omitempty"` // its place in a sweep
	Measured []measured
}

// measured holds one side's figures: by metric, one value for each round.
type measured struct {
	Name    string
	Skip    string               `json:",omitempty"`
	Samples map[string][]float64 `json:",omitempty"`
}

func (m measured) median(metric Metric) float64 { return median(m.Samples[metric.Name]) }

func (m measured) add(values map[string]float64) {
	for name, value := range values {
		m.Samples[name] = append(m.Samples[name], value)
	}
}

func (r *result) samples(side string, metric Metric) []float64 {
	for _, m := range r.Measured {
		if m.Name == side {
			return m.Samples[metric.Name]
		}
	}
	return nil
}

// Compare measures a comparison and adds its table to the page.
func (b *Bench) Compare(c Comparison) error {
	if !b.match.MatchString(c.Title) {
		return nil
	}
	r, err := b.measure(c)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Title, err)
	}
	b.add(section{Result: r})
	return nil
}

// A Sweep is one comparison at several sizes.
type Sweep struct {
	Title string
	Note  string
	Axis  string    // what varies, such as "Rows"
	At    []float64 // its values, ascending
	// Compare returns the comparison at one value. Each has the same sides and
	// columns. Its Chart is drawn as a line for each side; its Title is unused.
	Compare func(x float64) (Comparison, error) `json:"-"`
}

type sweepResult struct {
	Sweep

	Points []*result
}

// Sweep measures a sweep and adds its table to the page.
func (b *Bench) Sweep(s Sweep) error {
	if !b.match.MatchString(s.Title) || len(s.At) == 0 {
		return nil
	}
	swept := &sweepResult{Sweep: s}
	for _, x := range s.At {
		var r *result
		c, err := s.Compare(x)
		if err == nil {
			r, err = b.measure(c)
		}
		if err != nil {
			return fmt.Errorf("%s, at %v: %w", s.Title, x, err)
		}
		r.X = x
		swept.Points = append(swept.Points, r)
	}
	b.add(section{Sweep: swept})
	return nil
}

func (b *Bench) measure(c Comparison) (*result, error) {
	if err := c.checkTargets(); err != nil {
		return nil, err
	}
	if len(c.Show) == 0 {
		c.Show = []Metric{Time, Allocs}
	}
	r := &result{Comparison: c, Measured: make([]measured, len(c.Sides))}
	rounds, keepFirst := max(c.Rounds, minRounds), c.Slow
	if b.Short || c.Once {
		rounds, keepFirst = 1, true
	}
	if keepFirst {
		rounds--
	}

	var order []int
	repeats := make([]int, len(c.Sides))
	for i, side := range c.Sides {
		r.Measured[i] = measured{Name: side.Name, Skip: side.Skip, Samples: map[string][]float64{}}
		if side.Skip != "" {
			continue
		}
		n, values, err := b.firstRun(side, c.PerOp)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", side.Name, err)
		}
		if keepFirst {
			r.Measured[i].add(values)
		}
		order, repeats[i] = append(order, i), n
	}

	for range rounds {
		slices.Reverse(order) // so that drift favours no side
		for _, i := range order {
			values, err := b.run(c.Sides[i], repeats[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.Sides[i].Name, err)
			}
			r.Measured[i].add(values)
		}
	}
	return r, nil
}

// firstRun runs and checks a side, and finds how often its trials must repeat.
func (b *Bench) firstRun(side Side, perOp bool) (n int, values map[string]float64, err error) {
	n = 1
	if values, err = b.run(side, n); err != nil {
		return 0, nil, err
	}
	if side.Check != nil {
		if err := side.Check(); err != nil {
			return 0, nil, fmt.Errorf("wrong output: %w", err)
		}
	}
	goal := Pick(b, loopTime, time.Millisecond).Seconds()
	for perOp && err == nil && values[Time.Name]*float64(n) < goal/2 && n < 1e9 {
		n = int(math.Min(goal/values[Time.Name], 100*float64(n)))
		values, err = b.run(side, n)
	}
	return n, values, err
}

func (b *Bench) run(side Side, n int) (map[string]float64, error) {
	if err := b.ctx.Err(); err != nil {
		return nil, err
	}
	return runTrial(b.ctx, n, side.Run)
}
