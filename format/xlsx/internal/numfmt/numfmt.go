// Package numfmt checks a number format against the grammar that Excel holds a
// workbook to: that of MS-OI29500, on section 18.8.30 of ECMA-376. One format
// outside it makes Excel call the whole file damaged.
//
// Each section of a format shows a number, a date or text, and cannot mix them.
// The usual mistake is a bare word, since many letters are codes: in 0.0 days,
// d, y and s make a date of a number. Letters that are no code, as in 0.0x, are
// let through, as are symbols such as €.
//
// The parsers of the spreadsheet libraries are made to show any format, and so
// refuse none.
package numfmt

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// lengthLimit is the first length that Excel refuses.
	lengthLimit  = 255
	sectionLimit = 4
)

// A Format is a number format, taken apart.
type Format struct {
	text     string
	sections [][]token
}

type token struct {
	text  string
	class class
}

type class uint8

const (
	literal     class = iota
	placeholder       // of a digit
	dateCode
	textCode // @
	condition
	word    // letters of which some are codes, and that were not meant as such
	unknown // in brackets
)

// tokenPattern matches the next token. Its groups are in the order of groupClasses.
var tokenPattern = regexp.MustCompile(`^(?i:` +
	`("[^"]*"|[\\_*].|general\b|e[+-]|\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?(?:[1-9]|[1-4]\d|5[0-6])|` +
	`\$[^\]]*|dbnum[1-4]|eng|hij|jpn|kor|thai|twn)\])|` +
	`([0#?])|` +
	`(am/pm|a/p|b[12]|(?:\[s+\]|s+)\.0{1,3}|\[(?:h+|m+|s+)\])|` +
	`(@)|` +
	`(\[(?:<[=>]?|>=?|=) ?[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\])|` +
	`(\[[^\]]*\]))`)

var groupClasses = [...]class{literal, placeholder, dateCode, textCode, condition, unknown}

// Parse takes a format apart. Its error completes a sentence that starts with
// the format.
func Parse(text string) (Format, error) {
	if utf8.RuneCountInString(text) > lengthLimit {
		return Format{}, fmt.Errorf("is longer than %d characters", lengthLimit)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Format{}, errors.New("has a character that cannot be shown")
	}
	f := Format{text: text, sections: [][]token{nil}}
	for text != "" {
		next, err := nextToken(text)
		if err != nil {
			return Format{}, err
		}
		text = text[len(next.text):]
		if last := len(f.sections) - 1; next.text != ";" {
			f.sections[last] = append(f.sections[last], next)
		} else {
			f.sections = append(f.sections, nil)
		}
	}
	if len(f.sections) > sectionLimit {
		return Format{}, errors.New("has more than four sections")
	}
	return f, nil
}

func nextToken(text string) (token, error) {
	if groups := tokenPattern.FindStringSubmatch(text); groups != nil {
		return token{groups[0], groupClasses[slices.Index(groups[1:], groups[0])]}, nil
	}
	switch text[0] {
	case '"':
		return token{}, errors.New(`lacks a closing "`)
	case '[':
		return token{}, errors.New("lacks a closing ]")
	case '\\', '_', '*':
		return token{}, errors.New("lacks a character after its last")
	}
	if letters := lettersPattern.FindString(text); letters != "" {
		return lettersToken(letters), nil
	}
	_, size := utf8.DecodeRuneInString(text)
	return token{text[:size], literal}, nil
}

// lettersPattern matches a run of letters, with what belongs to its last code.
var lettersPattern = regexp.MustCompile(`^(?i:[a-z]*?(?:am/pm|a/p|s\.0{1,3})|[a-z]+)`)

// dateCodes are the letters that are codes in a date. An e, a g or a b is a year
// or an era, and aaa is a day of the week.
var dateCodes = regexp.MustCompile(`(?i)am/pm|a/p|s\.0+|[ymdhsegb]|a{3,}`)

func lettersToken(letters string) token {
	switch others := dateCodes.ReplaceAllString(letters, ""); {
	case strings.ContainsAny(others, "nN"): // reserved, though it stands for nothing
		return token{letters, word}
	case others == letters:
		return token{letters, literal}
	case len(others) > 1: // one may be meant, as the T of ISO 8601 is
		return token{letters, word}
	default:
		return token{letters, dateCode}
	}
}

func has(section []token, c class) bool {
	return slices.ContainsFunc(section, func(t token) bool { return t.class == c })
}

// isMisplaced reports whether t cannot stand in its section.
func isMisplaced(t token, section []token) bool {
	switch t.class {
	case word, unknown:
		return true
	case dateCode:
		return has(section, placeholder) || has(section, textCode)
	default:
		return false
	}
}

// Check returns why Excel would refuse the format, or nil. The error completes
// a sentence that starts with the format.
func (f Format) Check() error {
	if len(utf16.Encode([]rune(f.text))) >= lengthLimit {
		return fmt.Errorf("is longer than %d characters", lengthLimit-1)
	}
	for i, section := range f.sections {
		for _, t := range section {
			switch {
			case t.class == unknown:
				return fmt.Errorf("has %s, which is no colour, condition or currency", t.text)
			case isMisplaced(t, section):
				return fmt.Errorf("has the bare letters %s, which Excel reads as codes", t.text)
			case t.class == textCode && has(section, placeholder):
				return errors.New("has both @ and digits in one section")
			case t.class == textCode && i < len(f.sections)-1:
				return errors.New("has @ before its last section")
			case t.class == condition && i >= 2:
				return errors.New("has a condition after its second section")
			}
		}
	}
	return nil
}

// Quoted returns the format with the text that was probably meant as such in
// quotes. It returns "" unless the result is sound and still shows a value.
func (f Format) Quoted() string {
	if unescaped, err := Parse(strings.ReplaceAll(f.text, `\"`, `"`)); err == nil {
		f = unescaped // a shell's backslashes that came through
	}
	sections := make([]string, len(f.sections))
	showsValue := false
	for i, section := range f.sections {
		for _, t := range section {
			if isMisplaced(t, section) {
				sections[i] += `"` + t.text + `"`
				continue
			}
			sections[i] += t.text
			showsValue = showsValue || t.class == placeholder || t.class == dateCode || t.class == textCode
		}
	}
	quoted, err := Parse(strings.Join(sections, ";"))
	if err != nil || !showsValue || quoted.Check() != nil {
		return ""
	}
	return quoted.text
}
