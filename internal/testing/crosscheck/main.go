// Crosscheck type-checks the packages below the current folder for other
// systems, given as GOOS/GOARCH. It finds the errors that the compiler would,
// without compiling every dependency again for each system.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	status := 0
	for _, platform := range os.Args[1:] {
		if err := check(".", platform); err != nil {
			fmt.Fprintf(os.Stderr, "%s:\n%v\n", platform, err)
			status = 1
		}
	}
	os.Exit(status)
}

func check(dir, platform string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	goos, goarch, _ := strings.Cut(platform, "/")
	config := &packages.Config{
		Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes,
		Dir:  dir,
		Env:  append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
			if err == nil && !strings.HasPrefix(name, dir+string(filepath.Separator)) {
				dropBodies(file)
			}
			return file, err
		},
	}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		return err
	}
	if len(loaded) == 0 {
		return errors.New("no package was found")
	}
	var errs []error
	for _, pkg := range loaded { // the errors of dependencies come from dropBodies
		for _, e := range pkg.Errors {
			errs = append(errs, e)
		}
	}
	return errors.Join(errs...)
}

// dropBodies leaves of a dependency only what its importers can see.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
