package harness

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// A command is one invocation of the benchmarks.
type command struct {
	short, dry, report bool
	match              string
	names              []string
	dir                string // the bench module's folder
	out                io.Writer
}

// Main is the benchmark command.
func Main(suites []Suite) {
	if err := dispatch(suites); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func dispatch(suites []Suite) error {
	if len(os.Args) > 2 && os.Args[1] == childFlag {
		return runChild(suites, os.Args[2], os.Args[3:])
	}
	c := command{dir: ".", out: os.Stdout}
	flag.BoolVar(&c.short, "short", false, "run at tiny sizes, check the outputs, and write nothing")
	flag.BoolVar(&c.dry, "dry", false, "measure and print, but write nothing")
	flag.StringVar(&c.match, "match", "", "run only the comparisons whose titles match `regexp`; implies -dry")
	flag.BoolVar(&c.report, "report", false, "measure nothing, and write the pages from the kept results")
	flag.Parse()
	c.names = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return c.run(ctx, suites)
}

func (c command) run(ctx context.Context, suites []Suite) error {
	match, err := regexp.Compile(c.match)
	if err != nil {
		return err
	}
	chosen, err := c.choose(suites)
	if err != nil {
		return err
	}
	write := !c.short && !c.dry && c.match == ""
	if _, err := os.Stat(filepath.Join(c.dir, "harness")); write && err != nil {
		return errors.New("run this command in the bench folder")
	}

	var failures error
	for _, suite := range chosen {
		fmt.Fprintf(c.out, "## %s\n\n", suite.Title)
		start := time.Now()
		b := &Bench{Short: c.short, ctx: ctx, match: match, progress: c.out}
		err := b.runSuite(suite)
		if err == nil && write {
			err = c.save(b.record)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", suite.Name, err))
		}
		fmt.Fprintf(c.out, "Suite %s took %s.\n\n", suite.Name, time.Since(start).Round(time.Second))
	}
	if write {
		failures = errors.Join(failures, c.publish(suites))
	}
	return failures
}

func (c command) choose(suites []Suite) ([]Suite, error) {
	var known []string
	var chosen []Suite
	for _, suite := range suites {
		known = append(known, suite.Name)
		if !c.report && (len(c.names) == 0 || slices.Contains(c.names, suite.Name)) {
			chosen = append(chosen, suite)
		}
	}
	for _, name := range c.names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no suite %q: choose among %v", name, known)
		}
	}
	return chosen, nil
}

func (c command) resultFile(suite string) string {
	return filepath.Join(c.dir, "results", suite+".json")
}

func (c command) save(r record) error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return writeFile(c.resultFile(r.Name), append(data, '\n'))
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
