package format_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAFormatDependsOnNoOther(t *testing.T) {
	const prefix = "github.com/decant-db/decant/format/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.ImportPath}} {{join .Deps \" \"}}", prefix+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	folderOf := func(path string) string {
		folder, _, _ := strings.Cut(strings.TrimPrefix(path, prefix), "/")
		return folder
	}
	if !strings.Contains(string(out), prefix+"csv ") {
		t.Fatalf("format/csv is not among\n%s", out)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, dependency := range paths[1:] {
			if strings.HasPrefix(dependency, prefix) && folderOf(dependency) != folderOf(paths[0]) {
				t.Errorf("%s depends on %s", paths[0], dependency)
			}
		}
	}
}
