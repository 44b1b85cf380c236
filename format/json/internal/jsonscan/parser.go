package jsonscan

import (
	"unicode/utf8"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/value/jsonstring"
	"github.com/decant-db/decant/table"
)

// A parser reads JSON from a slice. Its first failure sticks and moves it to
// the end of the slice, so only loops need to check for one.
type parser struct {
	data     []byte
	at       int
	err      error // errCutOff if data ran out
	failedAt int

	decoded []byte // holds the strings that had escapes
	closers []byte // of the open arrays and objects
	broken  bool   // a string held half of a surrogate pair
}

func (p *parser) reset(data []byte) {
	p.data, p.at, p.err, p.decoded = data, 0, nil, p.decoded[:0]
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.failedAt = err, p.at
	}
	p.at = len(p.data)
}

func (p *parser) expected(want string) {
	if p.at == len(p.data) {
		p.fail(errCutOff)
	} else {
		p.fail(unexpected(p.data[p.at:], want))
	}
}

// peek passes white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; !isSpace(c) {
			return c
		}
	}
	return 0
}

// take passes white space, and then c if that is next.
func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

// members appends those of the object whose opening brace is next.
func (p *parser) members(dst []Member) []Member {
	p.at++
	if p.take('}') {
		return dst
	}
	for len(dst) < scan.MaxColumns {
		p.broken = false
		dst = append(dst, Member{})
		member := &dst[len(dst)-1]
		member.Key = p.key()
		member.Value = p.value()
		member.Broken = p.broken
		if !p.accept(',') && !p.take(',') {
			if !p.take('}') {
				p.expected("a comma or }")
			}
			return dst
		}
	}
	p.fail(errTooWide)
	return dst
}

// key reads a key and its colon.
func (p *parser) key() []byte {
	if p.peek() != '"' {
		p.expected("a key in double quotes")
		return nil
	}
	data, start := p.data, p.at+1
	if end := runEnd(data, start); end+1 < len(data) && data[end] == '"' && data[end+1] == ':' { // as nearly all are
		p.at = end + 2
		return data[start:end]
	}
	key := p.text()
	if !p.take(':') {
		p.expected("a colon")
	}
	return key
}

func (p *parser) value() table.Value {
	c := p.peek()
	start := p.at
	switch {
	case c == '"':
		return table.Borrow(table.KindText, p.text())
	case c-'0' <= 9:
		return table.Borrow(table.KindDecimal, p.number())
	case c == '{' || c == '[':
		p.skipValue()
		return table.Borrow(table.KindJSON, p.data[start:p.at])
	// Python writes these three, and PostgreSQL has them too.
	case c == 'N':
		return p.word("NaN", table.Decimal("NaN"))
	case c == 'I':
		return p.word("Infinity", table.Decimal("Infinity"))
	case c == '-' && start+1 < len(p.data) && p.data[start+1] == 'I':
		return p.word("-Infinity", table.Decimal("-Infinity"))
	default:
		return p.scalar(c)
	}
}

// scalar reads the value that starts with c.
func (p *parser) scalar(c byte) table.Value {
	switch {
	case c == '"':
		return table.Borrow(table.KindText, p.text())
	case c == '-' || '0' <= c && c <= '9':
		return table.Borrow(table.KindDecimal, p.number())
	case c == 't':
		return p.word("true", table.Bool(true))
	case c == 'f':
		return p.word("false", table.Bool(false))
	case c == 'n':
		return p.word("null", table.Null())
	default:
		p.expected("a value")
		return table.Null()
	}
}

// skipValue checks and passes a value of any depth.
func (p *parser) skipValue() {
	p.closers = p.closers[:0]
	for p.err == nil {
		if c := p.peek(); c != '{' && c != '[' {
			p.scalar(c)
		} else if p.open(c) {
			continue
		}
		if !p.nextItem() {
			return
		}
	}
}

// open enters an array or object, and reports whether a value follows.
func (p *parser) open(c byte) bool {
	if len(p.closers) == MaxDepth {
		p.fail(errTooDeep)
		return false
	}
	p.at++
	closer := c + 2 // in ASCII, for both kinds
	if p.take(closer) {
		return false
	}
	p.closers = append(p.closers, closer)
	if c == '{' {
		p.key()
	}
	return true
}

// nextItem leaves the containers that end here, and reports whether a value follows.
func (p *parser) nextItem() bool {
	for ; len(p.closers) > 0; p.closers = p.closers[:len(p.closers)-1] {
		closer := p.closers[len(p.closers)-1]
		if p.take(',') {
			if closer == '}' {
				p.key()
			}
			return true
		}
		if !p.take(closer) {
			p.expected("a comma or " + string(closer))
			break
		}
	}
	return false
}

func (p *parser) word(word string, value table.Value) table.Value {
	if rest := p.data[p.at:]; len(rest) >= len(word) && string(rest[:len(word)]) == word {
		p.at += len(word)
		return value
	}
	for rest := word; p.accept(rest[0]); { // to the first byte that differs
		rest = rest[1:]
	}
	p.expected(word)
	return value
}

func (p *parser) accept(c byte) bool {
	if p.at == len(p.data) || p.data[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) number() []byte {
	start := p.at
	p.accept('-')
	if !p.accept('0') {
		p.digits()
	}
	if p.accept('.') {
		p.digits()
	}
	if p.accept('e') || p.accept('E') {
		_ = p.accept('+') || p.accept('-')
		p.digits()
	}
	return p.data[start:p.at]
}

func (p *parser) digits() {
	data, at := p.data, p.at
	for at < len(data) && data[at]-'0' <= 9 {
		at++
	}
	if at == p.at {
		p.expected("a digit")
		return
	}
	p.at = at
}

// text reads the string whose opening quote is next.
func (p *parser) text() []byte {
	p.at++
	run := p.plainRun()
	if p.accept('"') {
		return run
	}
	mark := len(p.decoded)
	for p.at < len(p.data) && p.data[p.at] == '\\' {
		p.decoded = append(p.decoded, run...)
		p.decoded = utf8.AppendRune(p.decoded, p.escape())
		run = p.plainRun()
	}
	if !p.accept('"') {
		p.expected("a closing quote")
	}
	p.decoded = append(p.decoded, run...)
	return p.decoded[mark:]
}

// plainRun reads the bytes of a string that stand for themselves.
func (p *parser) plainRun() []byte {
	start := p.at
	p.at = runEnd(p.data, start)
	return p.data[start:p.at]
}

// runEnd returns the index of the first quote, backslash or control character in
// data[at:], or len(data).
func runEnd(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		w := scan.WordAt(data, at)
		if marks := w.Equal('"') | w.Equal('\\') | w.Below(' '); marks != 0 {
			return at + marks.First()
		}
	}
	for at < len(data) && data[at] >= ' ' && data[at] != '"' && data[at] != '\\' {
		at++
	}
	return at
}

// escape reads the one whose backslash is next. Half of a pair may only seem so
// because data ends, but then its string has no closing quote either.
func (p *parser) escape() rune {
	rest := p.data[p.at:]
	r, size := jsonstring.Unescape(rest)
	p.at += size
	switch {
	case r == jsonstring.HalfPair:
		p.broken = true
		return utf8.RuneError
	case r != jsonstring.Malformed:
	case len(rest) == 1 || rest[1] == 'u' && len(rest) < len(`\uXXXX`):
		p.fail(errCutOff)
	case rest[1] == 'u':
		p.at += len(`\u`)
		p.expected(`four hex digits after \u`)
	default:
		p.at++
		p.expected("an escape after the backslash")
	}
	return r
}
