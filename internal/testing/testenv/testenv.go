// Package testenv finds what tests need from outside the module: other
// programs, Python modules and the corpus of real files.
//
// A test is skipped, with the reason, when something is missing. Under CI=true
// it fails instead, except for the corpus, which is not part of the repository.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips the test for the given reason, or fails it under CI=true.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s; .ci/run must install it", reason)
	}
	t.Skip(reason)
}

// Program returns the path of the first of names that is installed. It looks on
// PATH, and in the sbin folders that an ordinary user's PATH leaves out.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		for _, prefix := range []string{"", "/usr/local/sbin/", "/usr/sbin/"} {
			if path, err := exec.LookPath(prefix + name); err == nil {
				return path
			}
		}
	}
	Missing(t, "%s is not installed", strings.Join(names, " or "))
	return ""
}

// Python returns the path of python3, which can import the given modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	const listAbsent = `import importlib.util, sys
print(*(name for name in sys.argv[1:] if not importlib.util.find_spec(name)), sep=", ", end="")`
	python := Program(t, "python3")
	absent, err := exec.CommandContext(t.Context(), python, append([]string{"-c", listAbsent}, modules...)...).Output()
	if err != nil {
		Missing(t, "%s does not run: %v", python, err)
	}
	if len(absent) > 0 {
		Missing(t, "%s has no module %s", python, absent)
	}
	return python
}

// Dir returns the folder that an environment variable names.
func Dir(t testing.TB, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if !isDir(dir) {
		Missing(t, "%s does not name a folder", variable)
	}
	return dir
}

// Corpus returns a path within the corpus of files that other programs wrote:
// the folder shared/corpus beside the repository's root.
func Corpus(t testing.TB, elem ...string) string {
	t.Helper()
	dir := filepath.Join(filepath.Dir(Root(t)), "shared", "corpus")
	if !isDir(dir) {
		t.Skipf("there is no corpus at %s", dir)
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// Root returns the repository's root, which lies at or above the working folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	// A go.mod would also mark the nested modules.
	for !isDir(filepath.Join(dir, "internal", "testing", "testenv")) {
		if dir == filepath.Dir(dir) {
			t.Fatal("the working folder is outside the repository")
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
