package poolprof

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	maxSourceFile   = 4 << 20
	maxSourceLine   = 200 // in characters
	maxPackageFiles = 500
)

// sources finds the source of a profile's lines on this machine.
type sources struct {
	// The module of the working folder, where a program that was built with
	// -trimpath is looked for.
	module, moduleDir string

	positions *token.FileSet
	folders   map[string]map[string]*sourceFile // by folder and then name
}

// A sourceFile is a Go file, with the types that its own package declares.
// Imports are not followed, so a type of another package is unknown.
type sourceFile struct {
	lines    []string
	syntax   *ast.File
	types    *types.Info
	siblings []*sourceFile // of the same package, itself included
}

func newSources() *sources {
	s := &sources{positions: token.NewFileSet(), folders: map[string]map[string]*sourceFile{}}
	for dir, err := os.Getwd(); err == nil; dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			s.module, s.moduleDir = modfile.ModulePath(text), dir
			break
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return s
}

// file returns a line's file, or nil if that is not on this machine.
func (s *sources) file(l Line) *sourceFile {
	name := l.File
	if rest, ok := strings.CutPrefix(name, s.module+"/"); ok && s.module != "" && filepath.IsLocal(rest) {
		name = filepath.Join(s.moduleDir, rest)
	}
	// The name comes from the profile, and must not lead to another machine.
	if onShare := strings.HasPrefix(strings.ReplaceAll(name, `\`, "/"), "//"); onShare || !strings.HasSuffix(name, ".go") {
		return nil
	}
	dir := filepath.Dir(name)
	if s.folders[dir] == nil {
		s.folders[dir] = s.readFolder(dir)
	}
	return s.folders[dir][filepath.Base(name)]
}

// text returns a line's source, or "" if its file is not on this machine.
func (s *sources) text(l Line) string {
	file := s.file(l)
	if file == nil || l.Number < 1 || l.Number > int64(len(file.lines)) {
		return ""
	}
	text := []rune(strings.TrimSpace(file.lines[l.Number-1]))
	return string(text[:min(len(text), maxSourceLine)])
}

func (s *sources) line(pos token.Pos) int64 { return int64(s.positions.PositionFor(pos, false).Line) }

// readFolder reads the ordinary Go files of a folder. It makes what it can of
// code that does not compile.
func (s *sources) readFolder(dir string) map[string]*sourceFile {
	files, packages := map[string]*sourceFile{}, map[string][]*sourceFile{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if !strings.HasSuffix(name, ".go") || len(files) == maxPackageFiles {
			continue
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceFile {
			continue
		}
		text, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		syntax, _ := parser.ParseFile(s.positions, name, text, parser.SkipObjectResolution)
		file := &sourceFile{lines: strings.Split(string(text), "\n"), syntax: syntax}
		files[entry.Name()] = file
		packages[syntax.Name.Name] = append(packages[syntax.Name.Name], file)
	}

	for name, siblings := range packages {
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		var syntax []*ast.File
		for _, file := range siblings {
			file.types, file.siblings = info, siblings
			syntax = append(syntax, file.syntax)
		}
		lenient := types.Config{Error: func(error) {}}
		_, _ = lenient.Check(name, s.positions, syntax, info)
	}
	return files
}
