package read

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const utf8Name = "UTF-8"

// A charset says how to turn a file's bytes into UTF-8.
type charset struct {
	name     string
	encoding encoding.Encoding // nil for UTF-8
	mark     string            // the byte order mark that the file starts with
}

func unicodeCharsets() []charset {
	return []charset{
		{utf8Name, nil, "\xef\xbb\xbf"},
		{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\xff\xfe\x00\x00"},
		{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "\x00\x00\xfe\xff"},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfe"},
		{"UTF-16BE", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xfe\xff"},
	}
}

// charsetOf trusts a byte order mark, then the user's name, and then the zero
// bytes that ASCII has in UTF-16.
func charsetOf(start []byte, name string) (charset, error) {
	for _, c := range unicodeCharsets() {
		if bytes.HasPrefix(start, []byte(c.mark)) {
			return c, nil
		}
	}
	switch {
	case name != "":
		return namedCharset(name)
	case len(start) >= 4 && start[0] != 0 && start[1] == 0 && start[2] != 0 && start[3] == 0:
		return namedCharset("UTF-16LE")
	case len(start) >= 4 && start[0] == 0 && start[1] != 0 && start[2] == 0 && start[3] != 0:
		return namedCharset("UTF-16BE")
	default:
		return charset{name: utf8Name}, nil
	}
}

// namedCharset knows the names of the web, of IANA and, for Windows, of PostgreSQL.
func namedCharset(given string) (charset, error) {
	name := strings.ToLower(given)
	if page, ok := strings.CutPrefix(name, "win"); ok && !strings.HasPrefix(page, "dows") {
		name = "windows-" + strings.TrimPrefix(page, "-")
	}
	for _, c := range unicodeCharsets() {
		if strings.EqualFold(strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(c.name, "-", "")) {
			return charset{name: c.name, encoding: c.encoding}, nil
		}
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		found, _ = ianaindex.IANA.Encoding(name) // nil on failure
	}
	if found == nil {
		return charset{}, optionError("--encoding %q is unknown; examples are windows-1252, iso-8859-2, shift_jis, gbk and utf-16le", given)
	}
	return charset{name: name, encoding: found}, nil
}

// text returns the input from its start as UTF-8, with no byte order mark.
func (in *Input) text() (io.Reader, error) {
	r, c := in.content(), in.charset
	if _, err := io.CopyN(io.Discard, r, int64(len(c.mark))); err != nil || c.encoding == nil {
		return r, err
	}
	replacement, _ := c.encoding.NewEncoder().Bytes([]byte(replacementText)) // nil if the encoding has none
	return transform.NewReader(r, strictDecoder{c.encoding.NewDecoder(), replacement}), nil
}

const replacementText = string(utf8.RuneError)

// A strictDecoder spoils a U+FFFD that a decoder puts in place of bad bytes, so
// that the parser refuses it and says on which line.
type strictDecoder struct {
	transform.Transformer
	replacement []byte // how the file itself would spell U+FFFD, if it can
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	made := bytes.Count(dst[:written], []byte(replacementText))
	if made > 0 && (d.replacement == nil || made > bytes.Count(src[:read], d.replacement)) {
		dst[bytes.Index(dst, []byte(replacementText))] = 0xff
	}
	return written, read, err
}
