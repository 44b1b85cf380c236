package dump_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/decant-db/decant/internal/dump"
)

var errBroken = errors.New("broken")

// A brokenFolder fails at one of the steps that change what a reader sees, and
// does nothing from then on, as after a crash.
type brokenFolder struct {
	dump.Folder
	stepsLeft int
}

func (f *brokenFolder) step(do func() error) error {
	if f.stepsLeft--; f.stepsLeft < 0 {
		return errBroken
	}
	return do()
}

func (f *brokenFolder) Remove(ctx context.Context, name string) error {
	return f.step(func() error { return f.Folder.Remove(ctx, name) })
}

func (f *brokenFolder) Create(ctx context.Context, name, mediaType string) (dump.Pending, error) {
	file, err := f.Folder.Create(ctx, name, mediaType)
	return brokenFile{file, f}, err
}

type brokenFile struct {
	dump.Pending
	folder *brokenFolder
}

func (f brokenFile) Commit() error { return f.folder.step(f.Pending.Commit) }

func writeDump(t *testing.T, place dump.Place, content string) error {
	t.Helper()
	d := dump.New(place)
	defer func() { _ = d.Discard() }()
	manifest := dump.Manifest{Format: content}
	for _, name := range []string{"a", "b"} {
		w, err := d.Create(t.Context(), name, "")
		if err != nil {
			t.Fatal(err)
		}
		_, writeErr := io.WriteString(w, content)
		file, err := w.Seal()
		if err := errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}
		manifest.Files = append(manifest.Files, file)
	}
	return d.Commit(t.Context(), manifest)
}

func TestAManifestNeverStandsBesideAMixOfFiles(t *testing.T) {
	for steps, want := range []string{"old old manifest", "old old", "new old", "new new", "new new manifest"} {
		folder := dump.Folder(t.TempDir() + string(filepath.Separator))
		if err := writeDump(t, folder, "old"); err != nil {
			t.Fatal(err)
		}
		err := writeDump(t, &brokenFolder{folder, steps}, "new")

		a, _ := os.ReadFile(string(folder) + "a")
		b, _ := os.ReadFile(string(folder) + "b")
		got := string(a) + " " + string(b)
		if _, err := os.Stat(string(folder) + dump.ManifestName); err == nil {
			got += " manifest"
		}
		if hidden, _ := filepath.Glob(string(folder) + ".*"); got != want || (err == nil) != (steps == 4) || len(hidden) > 0 {
			t.Errorf("after %d steps the folder has %q and %q, and the error is %v; want %q", steps, got, hidden, err, want)
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	got := dump.FileNames([]dump.Source{
		{Schema: "a", Name: "t"}, {Schema: "b", Name: "T"}, {Schema: "a", Name: "t"}, {Schema: "a", Name: "Größe 1"},
		{Schema: "a", Name: "manifest"}, {Name: "Manifest"}, {Name: `..\x/*%`},
	}, "json")
	want := []string{"a.t.json", "b.T.json", "a.t_2.json", "Größe 1.json", "a.manifest.json", "Manifest_2.json", "%2E.%5Cx%2F%2A%25.json"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
