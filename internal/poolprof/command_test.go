package poolprof_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/decant-db/decant/internal/poolprof"
	"github.com/decant-db/decant/internal/poolprof/proftest"
)

// run returns the command's exit status, and its two outputs.
func run(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = poolprof.Main(t.Context(), args, strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func runJSON(t *testing.T, args ...string) *poolprof.Report {
	t.Helper()
	status, stdout, stderr := run(t, append(args, "--json")...)
	report := new(poolprof.Report)
	if err := json.Unmarshal([]byte(stdout), report); status != 0 || err != nil {
		t.Fatalf("status %d, %v: %s", status, err, stderr)
	}
	return report
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func wantFailure(t *testing.T, wantStatus int, message string, args ...string) {
	t.Helper()
	if status, stdout, stderr := run(t, args...); status != wantStatus || stdout != "" || !strings.Contains(stderr, message) {
		t.Errorf("%q: status %d, output %q and message %q; want %d and %q", args, status, stdout, stderr, wantStatus, message)
	}
}

func written(t *testing.T, write func(io.Writer) error) []byte {
	t.Helper()
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func saved(t *testing.T, name string, data []byte) string {
	t.Helper()
	name = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func savedProfile(t *testing.T, p *profile.Profile) string {
	t.Helper()
	return saved(t, "profile", written(t, p.Write))
}

func TestTheTextNamesTheLineItsFiguresAndTheFlameGraphCommand(t *testing.T) {
	heap := saved(t, "it's.pprof", written(t, proftest.Record(t, 20, compressing).Write))
	cpu := savedProfile(t, stacked([]string{"cpu"}, []int64{2e9}, "runtime.mallocgc"))
	status, stdout, stderr := run(t, heap, "--cpu", cpu, "--top", "1")
	if status != 0 || stderr != "" || strings.Contains(stdout, " 2. ") {
		t.Errorf("status %d: %s%s", status, stdout, stderr)
	}
	wantAll(t, stdout, " 1. poolprof_test.compressing at poolprof/analyze_test.go:", "gzip.NewWriter(io.Discard)", "of all bytes",
		"sizes", "% in flate.", "[gzippool]", "Of 2.0 s of CPU time, 100.0% went to allocation",
		"go tool pprof -http=localhost:0 -sample_index=alloc_space '", `it'\''s.pprof'`)
}

func TestAProfileIsReadFromStandardInput(t *testing.T) {
	var out strings.Builder
	in := bytes.NewReader(written(t, proftest.Record(t, 1000, oneSize).Write))
	if status := poolprof.Main(t.Context(), []string{"-"}, in, &out, &out); status != 0 {
		t.Errorf("status %d", status)
	}
	wantAll(t, out.String(), " 1. poolprof_test.oneSize")
}

func TestBaseShowsWhatIsGoneWhatIsNewAndWhatIsLeft(t *testing.T) {
	before := savedProfile(t, proftest.Record(t, 1000, func() error { return errors.Join(manySizes(), oneSize()) }))
	after := savedProfile(t, proftest.Record(t, 1000, func() error { return errors.Join(tiny(), oneSize()) }))
	c := runJSON(t, "--base", before, after).Comparison
	gone, added := c.Functions[0], c.Functions[1]
	if c.PerSecond || c.After.Bytes > c.Before.Bytes/2 ||
		!strings.HasSuffix(gone.Function, "manySizes") || gone.After.Bytes != 0 ||
		!strings.HasSuffix(added.Function, "tiny") || added.Before.Bytes != 0 {
		t.Errorf("got %+v", c)
	}
	_, stdout, _ := run(t, "--base", before, after)
	wantAll(t, stdout, "in total", "gone  poolprof_test.manySizes", "new  poolprof_test.tiny", "poolprof_test.oneSize", "-diff_base=")
}

func TestWindowsOfDifferentLengthsAreComparedAsRates(t *testing.T) {
	short, long := stacked(heapTypes, []int64{10, 1000, 0, 0}, "main.f"), stacked(heapTypes, []int64{20, 2000, 0, 0}, "main.f")
	short.DurationNanos, long.DurationNanos = 1e9, 4e9
	_, stdout, _ := run(t, "--base", savedProfile(t, short), savedProfile(t, long))
	wantAll(t, stdout, "per second", "1000 B/s  500 B/s  -50.0%")
}

func TestAFileThatIsNotAHeapProfileIsNamedForWhatItIs(t *testing.T) {
	lookup := func(name string, debug int) []byte {
		return written(t, func(w io.Writer) error { return pprof.Lookup(name).WriteTo(w, debug) })
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, 1, "it is a program", self)
	heap := lookup("heap", 0)
	wantFailure(t, 1, "a heap profile, not a CPU profile", "--cpu", saved(t, "heap", heap), saved(t, "heap", heap))

	for want, data := range map[string][]byte{
		"a CPU profile (which goes with --cpu)": written(t, func(w io.Writer) error { defer pprof.StopCPUProfile(); return pprof.StartCPUProfile(w) }),
		"an execution trace":                    written(t, func(w io.Writer) error { defer trace.Stop(); return trace.Start(w) }),
		`a profile of "wall"`:                   written(t, stacked([]string{"wall"}, []int64{1}, "main.f").Write),
		"a goroutine profile":                   lookup("goroutine", 0),
		"a list of goroutines":                  lookup("goroutine", 2),
		"a mutex or block profile":              lookup("mutex", 0),
		"a thread creation profile":             lookup("threadcreate", 0),
		"a heap profile without function names": []byte("heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x401000\n"),
		"a heap profile in the old text form":   []byte("heap profile: 1: 64 [1: 64] @ heap/1048576\n1: 64 [1: 64] @ 0x401000\n"),
		"gzip, but cannot be read whole":        heap[:len(heap)/2],
		"empty":                                 nil,
		"a web page":                            []byte("<html><body>/debug/pprof/</body></html>"),
		"JSON":                                  []byte(`{"sites": []}`),
		"a coverage profile":                    []byte("mode: set\n"),
		"text":                                  []byte("hello\n"),
		"a file of type application/zip":        []byte("PK\x03\x04\x00\x00"),
	} {
		wantFailure(t, 1, "input: it is "+want, saved(t, "input", data))
	}
}

func TestMistakesInTheArgumentsAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	wantFailure(t, 1, "give one heap profile")
	wantFailure(t, 1, "unknown flag", "--bogus", "heap")
	wantFailure(t, 1, "absent", "absent")
	wantFailure(t, 1, "need a URL", "--seconds", "5", "heap")
	wantFailure(t, 1, "at least 1", "--seconds", "0", "heap")
	wantFailure(t, 1, "negative", "--top", "-1", "heap")
	wantFailure(t, 1, "not valid", "http://")
	if status, stdout, _ := run(t, "--help"); status != 0 || !strings.Contains(stdout, "--base FILE") {
		t.Errorf("status %d: %s", status, stdout)
	}
}

func FuzzAnyInputGivesAReportOrAMessage(f *testing.F) {
	var seed bytes.Buffer
	if err := stacked(heapTypes, []int64{1, 64, 0, 0}, "x.New", "sync.(*Pool).Get", "main.f").WriteUncompressed(&seed); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var out, errs strings.Builder
		status := poolprof.Main(t.Context(), []string{"-"}, bytes.NewReader(data), &out, &errs)
		if (status == 0) != (out.Len() > 0) || (status == 0) == (errs.Len() > 0) {
			t.Errorf("status %d, output %q, message %q", status, &out, &errs)
		}
	})
}
