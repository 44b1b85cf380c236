// Package sqltext reads the SQL that users write: table names, and files that
// hold one query. It knows where strings, comments and statements end, and
// leaves the grammar to the server.
package sqltext

import "strings"

type tokenKind int

const (
	blank      tokenKind = iota // white space or a comment
	word                        // a keyword or an unquoted name
	quotedName                  // "name"
	literal                     // 'text', E'text' or $tag$text$tag$
	unclosed                    // a quote or a comment that runs to the end
	symbol                      // any other single byte
)

// nextToken returns the kind and the text of the token at the start of s,
// which is not empty.
func nextToken(s string) (tokenKind, string) {
	switch c := s[0]; {
	case strings.IndexByte(" \t\n\r\f\v", c) >= 0:
		return blank, s[:1]
	case strings.HasPrefix(s, "--"):
		if end := strings.IndexAny(s, "\r\n"); end >= 0 {
			return blank, s[:end]
		}
		return blank, s
	case strings.HasPrefix(s, "/*"):
		return blockComment(s)
	case c == '"':
		return quoted(quotedName, s, 0, false)
	case c == '\'':
		return quoted(literal, s, 0, false)
	case strings.HasPrefix(s, "E'"), strings.HasPrefix(s, "e'"):
		return quoted(literal, s, 1, true)
	case c == '$':
		return dollarQuoted(s)
	case startsName(c):
		end := 1
		for end < len(s) && (continuesName(s[end]) || s[end] == '$') {
			end++
		}
		return word, s[:end]
	default:
		return symbol, s[:1]
	}
}

func startsName(c byte) bool    { return c|0x20-'a' < 26 || c == '_' || c >= 0x80 }
func continuesName(c byte) bool { return startsName(c) || c-'0' <= 9 }

// leadingName returns the plain name at the start of s, which may be empty.
func leadingName(s string) string {
	if s == "" || !startsName(s[0]) {
		return ""
	}
	end := 1
	for end < len(s) && continuesName(s[end]) {
		end++
	}
	return s[:end]
}

// quoted scans from the quote at s[open] to the one that closes it.
func quoted(kind tokenKind, s string, open int, backslashEscapes bool) (tokenKind, string) {
	for i := open + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashEscapes:
			i++
		case s[i] != s[open]:
		case i+1 < len(s) && s[i+1] == s[open]:
			i++
		default:
			return kind, s[:i+1]
		}
	}
	return unclosed, s
}

func dollarQuoted(s string) (tokenKind, string) {
	tag := "$" + leadingName(s[1:]) + "$"
	if !strings.HasPrefix(s, tag) {
		return symbol, s[:1]
	}
	length := strings.Index(s[len(tag):], tag)
	if length < 0 {
		return unclosed, s
	}
	return literal, s[:length+2*len(tag)]
}

func blockComment(s string) (tokenKind, string) {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return blank, s[:i+1]
			}
		}
	}
	return unclosed, s
}
