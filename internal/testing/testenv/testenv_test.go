package testenv_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/decant-db/decant/internal/testing/testenv"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB

	outcome string
}

func (r *recorder) Skip(args ...any) {
	r.outcome = "skip: " + fmt.Sprint(args...)
	runtime.Goexit()
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.outcome = "fail: " + fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func outcome(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t, outcome: "pass"}
	var done sync.WaitGroup
	done.Go(func() { test(r) })
	done.Wait()
	return r.outcome
}

func TestAMissingProgramSkipsATestButFailsItInCI(t *testing.T) {
	for ci, want := range map[string]string{
		"":     "skip: no-such-program is not installed",
		"true": "fail: no-such-program is not installed; .ci/run must install it",
	} {
		t.Setenv("CI", ci)
		if got := outcome(t, func(tb testing.TB) { testenv.Program(tb, "no-such-program") }); got != want {
			t.Errorf("CI=%s gave %q, want %q", ci, got, want)
		}
	}
}

func TestPythonNamesTheModulesThatItLacks(t *testing.T) {
	python := testenv.Python(t, "json")
	t.Setenv("CI", "")
	got := outcome(t, func(tb testing.TB) { testenv.Python(tb, "json", "no_such_module") })
	if want := "skip: " + python + " has no module no_such_module"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
