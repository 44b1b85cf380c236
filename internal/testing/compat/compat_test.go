//go:build !race && !poolcheck

package compat_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/decant-db/decant/internal/cli"
	"github.com/decant-db/decant/internal/testing/compat"
)

var update = flag.Bool("update", false, "add new names to the lists in testdata")

func TestExportedNamesStay(t *testing.T) { compare(t, "testdata/api.txt", compat.API(t)) }

func TestFlagsStay(t *testing.T) {
	var flags []string
	for _, command := range cli.NewCommand().Commands() {
		command.Flags().VisitAll(func(f *pflag.Flag) {
			flags = append(flags, fmt.Sprintf("decant %s --%s %s", command.Name(), f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				flags = append(flags, fmt.Sprintf("decant %s -%s is --%s", command.Name(), f.Shorthand, f.Name))
			}
		})
	}
	compare(t, "testdata/flags.txt", flags)
}

func compare(t *testing.T, list string, present []string) {
	t.Helper()
	content, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("removed or changed: %s", line)
		}
	}
	for _, line := range present {
		if !slices.Contains(promised, line) && !*update {
			t.Errorf("new, and kept for good once it is in %s: %s", list, line)
		}
	}
	if *update && !t.Failed() {
		slices.Sort(present)
		if err := os.WriteFile(list, []byte(strings.Join(present, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
