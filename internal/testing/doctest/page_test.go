//go:build unix && !race && !poolcheck

package doctest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/decant-db/decant/internal/testing/pgtest"
	"github.com/decant-db/decant/internal/testing/testenv"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A page is one Markdown file, and the blocks in it that the tests must account for.
type page struct {
	name, text string
	blocks     []block
}

// A block is fenced code in sh, sql or go, or the content of a file.
type block struct {
	line       int
	lang, text string
	saveAs     string
}

var (
	fence     = regexp.MustCompile("^( *)(`{3,}|~{3,}) *(\\S*)")
	directive = regexp.MustCompile(`^ *<!-- *test:(.*?)--> *$`)
	saveAs    = regexp.MustCompile(`^save as (\S+)$`)
	skip      = regexp.MustCompile("^skip(?: `([^`]+)`)? because \\S")
)

func readPages(t *testing.T) []page {
	t.Helper()
	root := testenv.Root(t)
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	check(t, err)
	var pages []page
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		text, err := os.ReadFile(path)
		check(t, err)
		blocks, err := parse(string(text))
		if err != nil {
			t.Fatalf("%s:%v", path, err)
		}
		pages = append(pages, page{filepath.Base(path), string(text), blocks})
	}
	return pages
}

// parse finds the fenced blocks, and applies to each the directives above it.
// A block with no language is output or a diagram, and is left out.
func parse(markdown string) ([]block, error) {
	var blocks []block
	var directives []string
	lines := strings.Split(markdown, "\n")
	for i := 0; i < len(lines); i++ {
		if m := directive.FindStringSubmatch(lines[i]); m != nil {
			directives = append(directives, strings.TrimSpace(m[1]))
			continue
		}
		m := fence.FindStringSubmatch(lines[i])
		if m == nil {
			if len(directives) > 0 {
				return nil, fmt.Errorf("%d: a directive belongs right above a block", i)
			}
			continue
		}
		b, indent := block{line: i + 1, lang: m[3]}, m[1]
		for i++; i < len(lines) && strings.TrimSpace(lines[i]) != m[2]; i++ {
			b.text += strings.TrimPrefix(lines[i], indent) + "\n"
		}
		if i == len(lines) {
			return nil, fmt.Errorf("%d: the block does not end", b.line)
		}
		if err := b.apply(directives); err != nil {
			return nil, fmt.Errorf("%d: %w", b.line, err)
		}
		if directives = nil; b.lang != "" || b.saveAs != "" {
			blocks = append(blocks, b)
		}
	}
	return blocks, nil
}

func (b *block) apply(directives []string) error {
	for _, d := range directives {
		switch saved, skipped := saveAs.FindStringSubmatch(d), skip.FindStringSubmatch(d); {
		case saved != nil:
			b.saveAs = saved[1]
		case skipped == nil:
			return fmt.Errorf("%q is neither 'save as FILE' nor 'skip [`COMMAND`] because REASON'", d)
		case skipped[1] == "":
			b.lang = ""
		default:
			line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(skipped[1]) + `.*\n`)
			if !line.MatchString(b.text) {
				return fmt.Errorf("no line starts with %q", skipped[1])
			}
			b.text = line.ReplaceAllString(b.text, "")
		}
	}
	if b.saveAs == "" && !slices.Contains([]string{"", "sh", "sql", "go"}, b.lang) {
		return fmt.Errorf("no test runs %s: save the block as a file for the page's fixture to use, or skip it", b.lang)
	}
	return nil
}

func TestNoBlockEscapesWithoutAReason(t *testing.T) {
	for _, markdown := range []string{
		"```bash\nls\n```",
		"```sh\nls",
		"<!-- test: skip -->\n```sh\nls\n```",
		"<!-- test: skip `rm` because it is rude -->\n```sh\nls\n```",
		"<!-- test: skip because it is lost -->\nText.\n```sh\nls\n```",
	} {
		if _, err := parse(markdown); err == nil {
			t.Errorf("accepted %q", markdown)
		}
	}
	got, err := parse("<!-- test: skip `rm` because it is rude -->\n  ```sh\n  rm x\n  ls\n  ```\n```\noutput\n```\n~~~go\nf()\n~~~\n")
	if want := []block{{2, "sh", "ls\n", ""}, {9, "go", "f()\n", ""}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
