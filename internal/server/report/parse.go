package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/decant-db/decant/internal/pg/sqltext"
	"github.com/decant-db/decant/table"
)

var (
	// No slash may follow the colon, so that a URL is a plain comment.
	directiveLine = regexp.MustCompile(`^--\s*([a-z][a-z_-]*):([^/].*)?$`)
	// A name cannot start with an underscore, which the web page keeps for itself.
	paramDirective = regexp.MustCompile(`^([A-Za-z]\w*)\s+(\w+)\s*(?:=\s*(.+))?$`)
)

// parse reads a report's text. Errors name path and a line.
func parse(name, path, text string) (*Report, error) {
	r := &Report{Name: name, Title: name, path: path, text: text, Columns: map[string]table.Hints{}, formatLines: map[string]int{}}
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number++
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			break
		}
		if m := directiveLine.FindStringSubmatch(line); m != nil {
			if err := r.apply(m[1], strings.TrimSpace(m[2]), number); err != nil {
				return nil, r.errorAt(number, err)
			}
		}
	}

	types := make(map[string]string, len(r.Params))
	for _, p := range r.Params {
		types[p.Name] = p.Type
	}
	var err error
	if r.script, err = sqltext.Parse(path, text, types); errors.Is(err, sqltext.ErrUnknownParam) {
		return nil, fmt.Errorf("%w: declare it at the top, as in -- param: since date", err)
	} else if err != nil {
		return nil, err
	}
	for _, p := range r.Params {
		if !slices.Contains(r.script.Params, p.Name) {
			return nil, r.errorAt(p.line, fmt.Errorf("the query does not use @%s", p.Name))
		}
	}
	return r, nil
}

func (r *Report) errorAt(line int, err error) error {
	return &sqltext.Error{Origin: r.path, Line: line, Err: err}
}

func (r *Report) apply(directive, value string, line int) error {
	switch directive {
	case "title":
		r.Title = cmp.Or(value, r.Title)
	case "description":
		r.Description = strings.TrimSpace(r.Description + " " + value)
	case "param":
		return r.addParam(value, line)
	case "format":
		column, format, _ := strings.Cut(value, "=")
		if column, format = strings.TrimSpace(column), strings.TrimSpace(format); column == "" || format == "" {
			return errors.New("write a format as COLUMN = FORMAT, such as total = #,##0.00")
		}
		if _, repeated := r.Columns[column]; repeated {
			return fmt.Errorf("the column %s has a format already", column)
		}
		r.Columns[column], r.formatLines[column] = table.Hints{NumberFormat: format}, line
	case "max-age":
		var err error
		if r.MaxAge, err = time.ParseDuration(value); err != nil || r.MaxAge < 0 {
			return fmt.Errorf("max-age takes a length of time such as 90s, 5m or 12h, not %q", value)
		}
	default:
		return fmt.Errorf("%q is not one of title, description, param, format and max-age: if it is a plain comment, start it with a capital", directive)
	}
	return nil
}

func (r *Report) addParam(declaration string, line int) error {
	m := paramDirective.FindStringSubmatch(declaration)
	if m == nil {
		return errors.New("write a parameter as NAME TYPE or NAME TYPE = DEFAULT, such as since date = 2024-01-01")
	}
	p := Param{Name: m[1], Type: strings.ToLower(m[2]), Optional: strings.EqualFold(m[3], "null"), line: line}
	p.Type = cmp.Or(typeAliases[p.Type], p.Type)
	switch _, known := paramTypes[p.Type]; {
	case !known:
		return fmt.Errorf("the type %q is not one of %s", m[2], strings.Join(slices.Sorted(maps.Keys(paramTypes)), ", "))
	case p.Name == "raw":
		return errors.New("the name raw is taken by ?raw=1: choose another")
	case m[3] == "''":
		return fmt.Errorf("an empty value is NULL: write = null, and test for @%s IS NULL", p.Name)
	case r.param(p.Name) != nil:
		return fmt.Errorf("the parameter %s is declared twice", p.Name)
	}
	if m[3] != "" && !p.Optional {
		var err error
		if p.Default, err = p.resolve(unquote(m[3])); err != nil {
			return fmt.Errorf("the default of %s %w", p.Name, err)
		}
	}
	r.Params = append(r.Params, p)
	return nil
}

// unquote lets a default be written as an SQL string.
func unquote(text string) string {
	if len(text) < 2 || text[0] != '\'' || text[len(text)-1] != '\'' {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], "''", "'")
}
