package sqltext

import (
	"iter"
	"strings"
)

// Settings yields the line of each SET statement, and the name of what it sets
// in lower case, such as work_mem, app.tenant, role or session_authorization.
func (s *Script) Settings() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, setting := range s.settings {
			if !yield(setting.line, settingName(setting.sql)) {
				return
			}
		}
	}
}

func settingName(sql string) string {
	var words []string
	for sql != "" {
		kind, token := nextToken(sql)
		if sql = sql[len(token):]; kind != blank {
			words = append(words, strings.ToLower(strings.Trim(token, `"`)))
		}
	}
	words = words[1:] // SET
	for len(words) > 1 && words[1] != "." && (words[0] == "local" || words[0] == "session") {
		words = words[1:]
	}
	if len(words) == 0 {
		return ""
	}
	end := 1
	for end+1 < len(words) && words[end] == "." {
		end += 2
	}
	name := strings.Join(words[:end], "")
	if name == "authorization" {
		return "session_authorization"
	}
	return name
}

// Uncommented returns text up to its first comment that starts with two dashes
// outside any quotes.
func Uncommented(text string) string {
	for rest := text; rest != ""; {
		_, token := nextToken(rest)
		if strings.HasPrefix(token, "--") {
			return strings.TrimSpace(text[:len(text)-len(rest)])
		}
		rest = rest[len(token):]
	}
	return text
}
