//go:build unix && !race && !poolcheck

package doctest

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/testenv"
)

// A block of Go is then compiled, run, linted and renamed with the test that
// it comes from.
func TestEveryGoBlockIsAnExcerptOfATest(t *testing.T) {
	var tests strings.Builder
	root := os.DirFS(testenv.Root(t))
	check(t, fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		isTest := strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") && filepath.Ext(path) == ".go"
		if err != nil || !isTest {
			return err
		}
		source, err := fs.ReadFile(root, path)
		tests.WriteString(tokens(source))
		return err
	}))
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.lang == "go" && b.saveAs == "" && !strings.Contains(tests.String(), tokens([]byte(b.text))) {
				t.Errorf("%s:%d: no test or example has this code; put it in one, such as those of internal/testing/doctest:\n%s", p.name, b.line, b.text)
			}
		}
	}
}

// tokens returns Go code without its comments and layout.
func tokens(source []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var out strings.Builder
	for {
		switch _, kind, literal := s.Scan(); kind {
		case token.EOF:
			return out.String()
		case token.SEMICOLON:
			out.WriteString("\x00;")
		default:
			out.WriteString("\x00" + kind.String() + literal)
		}
	}
}
