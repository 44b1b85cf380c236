package csvscan

import (
	"bytes"

	"github.com/decant-db/decant/table"
)

// quoted parses the field whose opening quote is data[open]. Its end is -1 if
// data holds no closing quote.
func (s *Scanner) quoted(data []byte, open int) (field table.Value, end int) {
	text, after := s.unquote(data, open+1)
	if after < 0 {
		return field, -1
	}
	end = fieldEnd(data, after, s.dialect.Delimiter)
	flaw := NoFlaw
	if end > after && len(bytes.TrimLeft(data[after:end], " \t")) > 0 {
		flaw = s.flawOf(data[open:after])
	} else if data[after-2] == '\\' && !s.dialect.Backslashes && s.closesLater(data, end) {
		flaw = EscapedQuote
	}
	if flaw != NoFlaw {
		s.record.Flaw, text = max(s.record.Flaw, flaw), data[open:end]
	}
	return table.Borrow(table.KindText, text), end
}

// flawOf judges a quotation that has text after it.
func (s *Scanner) flawOf(quotation []byte) Flaw {
	switch {
	case s.hasEscapedQuote(quotation):
		return EscapedQuote
	case fieldEnd(quotation, 0, s.dialect.Delimiter) < len(quotation):
		return TextAfterQuote
	default:
		return StartsWithQuotation
	}
}

func (s *Scanner) hasEscapedQuote(text []byte) bool {
	return !s.dialect.Backslashes && bytes.Contains(text, []byte(`\"`))
}

// closesLater reports that the field after data[end] has a closing quote and no
// opening one, as when "5\", wide" is split at its comma.
func (s *Scanner) closesLater(data []byte, end int) bool {
	if end == len(data) || data[end] != s.dialect.Delimiter {
		return false
	}
	next := bytes.TrimLeft(data[end+1:fieldEnd(data, end+1, s.dialect.Delimiter)], " ")
	return len(next) > 1 && bytes.IndexByte(next, '"') == len(next)-1
}

// unclosed explains a quoted field that runs to the end of the text.
func (s *Scanner) unclosed(field []byte) error {
	if s.hasEscapedQuote(field) {
		return errEscapedQuote
	}
	return errOpenQuote
}

// unquote returns the text from data[start] to its closing quote, and the index
// after that quote, or -1 if there is none.
func (s *Scanner) unquote(data []byte, start int) (text []byte, after int) {
	mark := len(s.undone)
	for {
		var n int
		if s.dialect.Backslashes {
			n = indexQuoteOrEscape(data[start:])
		} else {
			n = bytes.IndexByte(data[start:], '"')
		}
		if n < 0 {
			return nil, -1
		}
		if data[start+n] == '\\' {
			s.undone = append(append(s.undone, data[start:start+n]...), data[start+n+1])
			start += n + 2
			continue
		}
		text, start = data[start:start+n+1], start+n+1
		if start == len(data) || data[start] != '"' {
			text = text[:n]
			break
		}
		s.undone = append(s.undone, text...)
		start++
	}
	if len(s.undone) > mark {
		s.undone = append(s.undone, text...)
		text = s.undone[mark:]
	}
	return text, start
}

// indexQuoteOrEscape returns the index of the first ", \" or \\ in text, or -1.
func indexQuoteOrEscape(text []byte) int {
	for i, c := range text {
		if c == '"' || c == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
			return i
		}
	}
	return -1
}
