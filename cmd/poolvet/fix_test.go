package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The program prints what its mistakes lead to.
func TestFixesMendWhatTheyAreFor(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/fix.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	dir := t.TempDir()
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	self, selfErr := os.Executable()
	if err != nil || selfErr != nil {
		t.Fatal(err, selfErr)
	}
	run := func(command ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "POOLVET_TEST_MAIN=1")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	const wrong, right = "bbb bbb true aab true", "aaa aaa false b false"
	if out, err := run("go", "run", "."); err != nil || strings.TrimSpace(out) != wrong {
		t.Fatalf("before the fixes: %v\n%s", err, out)
	}
	if out, err := run(self, "-fix", "."); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	fixed, _ := os.ReadFile(filepath.Join(dir, "main.go"))
	if out, err := run("go", "run", "."); err != nil || strings.TrimSpace(out) != right {
		t.Errorf("after the fixes: %v\n%s\n%s", err, out, fixed)
	}
	// A copy that is made after the Put would mend nothing.
	if out, _ := run(self, "."); strings.Count(out, "\n") != 1 || !strings.Contains(out, "outlives late.Put(b)") {
		t.Errorf("the findings that are left are:\n%s\n%s", out, fixed)
	}
}
