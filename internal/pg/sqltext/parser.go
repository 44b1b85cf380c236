package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A parser splits a script into statements and numbers its parameters. It
// keeps every line break, so that the server's positions lead back to lines.
type parser struct {
	script *Script
	types  map[string]string
	rest   string
	line   int

	many     bool      // another query may follow the first
	earlier  []*Script // the queries before script
	finished bool      // a statement has ended
	comments []Comment // those that belong to no script yet

	sql       []byte // the current statement so far
	firstLine int
	isSet     bool
	last      string // the last token that was not blank
	lastAt    int    // where that starts in sql
}

func (p *parser) parse() error {
	if len(p.rest) > MaxScriptSize {
		return fmt.Errorf("the SQL is longer than %d MiB", MaxScriptSize>>20)
	}
	for p.rest != "" {
		kind, token := nextToken(p.rest)
		if !utf8.ValidString(token) || strings.Contains(token, "\x00") {
			return errors.New("the SQL is not UTF-8 text: save it in that encoding")
		}
		if err := p.take(kind, token); err != nil {
			return err
		}
	}
	p.endStatement()
	if p.script.SQL == "" {
		return errors.New("there is no query")
	}
	for _, comment := range p.comments {
		comment.Between = false // as nothing follows
		p.script.Comments = append(p.script.Comments, comment)
	}
	return nil
}

func (p *parser) take(kind tokenKind, token string) error {
	switch {
	case kind == unclosed:
		return errors.New("a quote or a comment starts here and is never closed")
	case token == `\`:
		return fmt.Errorf(`\%s is a psql command, and only SQL can be run: remove it`, leadingName(p.rest[1:]))
	case token == ";":
		p.endStatement()
		p.advance(token)
		return nil
	case kind == blank:
		if strings.HasPrefix(token, "--") {
			p.comments = append(p.comments, Comment{Text: token, Line: p.line, Between: p.finished && len(p.sql) == 0})
		}
		if len(p.sql) > 0 {
			p.sql = append(p.sql, token...)
		}
		p.advance(token)
		return nil
	case p.script.SQL != "" && p.many:
		p.earlier = append(p.earlier, p.script)
		p.script = &Script{origin: p.script.origin, settings: slices.Clip(p.script.settings)}
		return nil
	case p.script.SQL != "":
		return errors.New("a second statement starts here: give one query, with only SET statements before it")
	case token == "$" && len(p.rest) > 1 && p.rest[1]-'0' <= 9:
		return errors.New("parameters go by name: write @NAME in place of a $ and a number")
	}

	if len(p.sql) == 0 {
		p.firstLine, p.isSet = p.line, strings.EqualFold(token, "set")
	}
	name, spelling, err := p.parameter()
	if err != nil {
		return err
	}
	if name != "" {
		return p.bind(name, spelling)
	}
	p.last, p.lastAt = token, len(p.sql)
	p.sql = append(p.sql, token...)
	p.advance(token)
	return nil
}

// parameter returns the name and the spelling of the parameter that is next
// in the text, if one is.
func (p *parser) parameter() (name, spelling string, err error) {
	var before byte
	if len(p.sql) > 0 {
		before = p.sql[len(p.sql)-1]
	}
	switch mark, after := p.rest[0], p.rest[1:]; {
	case mark == '@' && before != '@':
		name = leadingName(after)
		if _, known := p.types[name]; !known && (before == '<' || before == '^') {
			return "", "", nil // the operators <@ and ^@
		}
		return name, "@" + name, nil
	case mark == ':' && before != ':':
		name = leadingName(strings.TrimLeft(after, `'"`))
		if spelling = ":'" + name + "'"; strings.HasPrefix(p.rest, spelling) {
			return name, spelling, nil
		}
		if _, known := p.types[name]; known && after[0] != '\'' {
			return "", "", fmt.Errorf("%s can be bound as a value, but not pasted in as SQL: write :'%[1]s' or @%[1]s", name)
		}
	}
	return "", "", nil
}

func (p *parser) bind(name, spelling string) error {
	cast, known := p.types[name]
	if !known {
		return fmt.Errorf("%s %w", spelling, ErrUnknownParam)
	}
	if p.isSet {
		return fmt.Errorf("SET cannot take a parameter such as %s: write the value itself", spelling)
	}
	index := slices.Index(p.script.Params, name)
	if index < 0 {
		index = len(p.script.Params)
		p.script.Params = append(p.script.Params, name)
	}
	placeholder := fmt.Sprintf(" $%d ", index+1)
	if cast != "" {
		placeholder = " (" + placeholder + "::" + cast + ") "
	}
	// The grammar wants a literal after a type's name, as in DATE '2024-01-01'.
	switch strings.ToLower(p.last) {
	case "date", "time", "timestamp", "timestamptz", "interval":
		if spelling[0] == ':' {
			p.sql = slices.Delete(p.sql, p.lastAt, p.lastAt+len(p.last))
			placeholder = " (" + placeholder + "::" + p.last + ") "
		}
	}
	p.last = ""
	p.sql = append(p.sql, placeholder...)
	p.advance(spelling)
	return nil
}

func (p *parser) endStatement() {
	switch sql := strings.TrimRight(string(p.sql), " \t\r\n"); {
	case sql == "":
		return
	case p.isSet:
		p.script.settings = append(p.script.settings, statement{sql, p.firstLine})
	default:
		p.script.SQL, p.script.line = sql, p.firstLine
	}
	p.script.Comments = append(p.script.Comments, p.comments...)
	p.sql, p.last, p.comments, p.finished = p.sql[:0], "", nil, true
}

func (p *parser) advance(token string) {
	p.rest = p.rest[len(token):]
	p.line += strings.Count(token, "\n")
}
