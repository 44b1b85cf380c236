//go:build unix

package atomicfile_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/sys/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileChangesOnlyOnCommitAndKeepsItsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink("target", link))
	want := func(content string, files int) {
		t.Helper()
		got, _ := os.ReadFile(target)
		entries, _ := os.ReadDir(dir)
		if info, err := os.Stat(target); err != nil || string(got) != content || len(entries) != files || info.Mode() != 0o600 {
			t.Errorf("got %q in %v, beside %v, %v", got, info, entries, err)
		}
	}

	for _, commit := range []bool{false, true} {
		f, err := atomicfile.Create(link)
		must(t, err)
		_, err = f.Write([]byte("new"))
		must(t, err)
		want("old", 3)
		if commit {
			must(t, f.Commit())
		}
		f.Discard()
	}
	want("new", 2)
}

func TestADeviceIsWrittenInPlace(t *testing.T) {
	f, err := atomicfile.Create(os.DevNull)
	must(t, err)
	must(t, f.Commit())
	if info, err := os.Stat(os.DevNull); err != nil || info.Mode().IsRegular() {
		t.Errorf("%s is now %v, %v", os.DevNull, info, err)
	}
}

func TestAnOpenDescriptorIsAppendedToAndNotReplaced(t *testing.T) {
	name := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(name, []byte("old"), 0o600))
	log, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer log.Close()

	f, err := atomicfile.Create("/dev/fd/" + strconv.Itoa(int(log.Fd())))
	must(t, err)
	_, err = f.Write([]byte(" new"))
	must(t, err)
	must(t, f.Commit())
	if got, err := os.ReadFile(name); string(got) != "old new" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheDestination(t *testing.T) {
	for _, name := range []string{filepath.Join(t.TempDir(), "absent", "out.csv"), t.TempDir()} {
		if _, err := atomicfile.Create(name); err == nil || !strings.HasPrefix(err.Error(), "create "+name+": ") {
			t.Errorf("got %v", err)
		}
	}
}
