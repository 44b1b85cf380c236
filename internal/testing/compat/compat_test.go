// Package compat_test holds releases to their promise: what users can name
// stays. To record new names, run it with -update.
package compat_test

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"github.com/decant-db/decant/internal/cli"
)

const module = "github.com/decant-db/decant"

var update = flag.Bool("update", false, "add new names to the lists in testdata")

func TestExportedNamesStay(t *testing.T) {
	public := []string{module}
	for _, dir := range []string{"download", "format/...", "pglock", "pgrows", "pool/...", "poolvet", "sqlrows", "table"} {
		public = append(public, module+"/"+dir)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading the packages: %v", err)
	}
	var names []string
	for _, pkg := range loaded {
		if strings.Contains(pkg.PkgPath, "/internal/") {
			continue
		}
		for _, name := range pkg.Types.Scope().Names() {
			names = append(names, describe(pkg.Name+"."+name, pkg.Types.Scope().Lookup(name))...)
		}
	}
	compare(t, "testdata/api.txt", names)
}

// describe returns a line for an exported object, and one for each of its
// exported fields and methods.
func describe(name string, object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s %s = %s", name, spell(object.Type()), object.Val())}
	case *types.TypeName:
		lines := []string{name + " " + spell(object.Type().Underlying())} // an interface cannot gain a method
		if fields, ok := object.Type().Underlying().(*types.Struct); ok {
			lines = []string{name + " struct"}
			for field := range fields.Fields() {
				lines = append(lines, describe(name+"."+field.Name(), field)...)
			}
		}
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			lines = append(lines, describe(name+"."+method.Obj().Name(), method.Obj())...)
		}
		return lines
	default:
		return []string{name + " " + spell(object.Type())}
	}
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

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
