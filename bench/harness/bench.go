package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/decant-db/decant/internal/pg/pgtemp"
)

// A Suite is a group of comparisons, with a page of its own.
type Suite struct {
	Name  string // for the command line and for file names
	Title string
	Intro string // Markdown
	// Modules are the paths of the Go modules whose versions the page gives.
	Modules []string
	// Children are named by suite, as in "export/drain".
	Children map[string]Child
	Run      func(*Bench) error
}

// A Bench is one run of one suite. What it hands out lasts until the suite returns.
type Bench struct {
	// Short asks for tiny sizes: outputs are checked, and times mean nothing.
	Short bool

	ctx      context.Context
	match    *regexp.Regexp
	progress io.Writer
	cleanups []func() error
	record   record
}

// A record is all that a suite measured. It is kept as JSON.
type record struct {
	Name, Title, Intro string
	Date, Machine      string
	Versions           []string
	Sections           []section
}

// A section has one field set.
type section struct {
	Text   string       `json:",omitempty"`
	Result *result      `json:",omitempty"`
	Sweep  *sweepResult `json:",omitempty"`
}

// Pick returns full, or short in a short run.
func Pick[T any](b *Bench, full, short T) T {
	if b.Short {
		return short
	}
	return full
}

// Context ends when the run is interrupted.
func (b *Bench) Context() context.Context { return b.ctx }

// Text adds Markdown to the page.
func (b *Bench) Text(markdown string) { b.add(section{Text: markdown}) }

// Version adds a program, such as "DuckDB 1.5.5", to the page's list of versions.
func (b *Bench) Version(program string) {
	if !slices.Contains(b.record.Versions, program) {
		b.record.Versions = append(b.record.Versions, program)
	}
}

// Postgres starts a server and returns its URL. The settings, which may be nil,
// override those of [pgtemp].
func (b *Bench) Postgres(settings map[string]string) (string, error) {
	server, err := pgtemp.Start(b.ctx, &pgtemp.Options{Settings: settings})
	if err != nil {
		return "", err
	}
	b.cleanups = append(b.cleanups, server.Close)
	conn, err := pgx.Connect(b.ctx, server.URL())
	if err != nil {
		return "", err
	}
	version, _, _ := strings.Cut(conn.PgConn().ParameterStatus("server_version"), " ")
	b.Version("PostgreSQL " + version)
	return server.URL(), conn.Close(b.ctx)
}

// TempDir returns a new folder.
func (b *Bench) TempDir() (string, error) {
	box, err := pgtemp.NewSandbox()
	if err != nil {
		return "", err
	}
	b.cleanups = append(b.cleanups, box.Close)
	return box.Path(), nil
}

// Probe runs a command that prints a peer's name and version, and adds that to
// the page. It returns the [Side.Skip] for that peer: "" if the command works.
func (b *Bench) Probe(program string, args ...string) (skip string) {
	out, err := exec.CommandContext(b.ctx, program, args...).Output()
	if err != nil {
		return "not installed"
	}
	b.Version(strings.TrimSpace(string(out)))
	return ""
}

func (b *Bench) add(s section) {
	b.record.Sections = append(b.record.Sections, s)
	p := page{judge: !b.Short}
	p.section(s)
	fmt.Fprint(b.progress, p.text.String())
}

func (b *Bench) runSuite(suite Suite) error {
	b.record = record{
		Name: suite.Name, Title: suite.Title, Intro: suite.Intro,
		Date: time.Now().Format(time.DateOnly), Machine: machine(),
	}
	b.Version(strings.Replace(runtime.Version(), "go", "Go ", 1))
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if slices.Contains(suite.Modules, module.Path) {
				b.Version(module.Path + " " + module.Version)
			}
		}
	}
	err := suite.Run(b)
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func machine() string {
	processor := cmp.Or(procField("/proc/cpuinfo", "model name"), "an unnamed processor")
	if family := procField("/proc/cpuinfo", "cpu family"); family != "" {
		processor += fmt.Sprintf(" (family %s, model %s)", family, procField("/proc/cpuinfo", "model"))
	}
	text := fmt.Sprintf("%d cores of %s, %s/%s", runtime.NumCPU(), processor, runtime.GOOS, runtime.GOARCH)
	if memory := procBytes("/proc/meminfo", "MemTotal"); memory > 0 {
		text += ", " + Bytes.Format(memory) + " of memory"
	}
	return text
}
