package opendoc

import (
	"github.com/decant-db/decant/internal/read/grid"
	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// appendParagraph appends the text of the open element, and reads to its end.
// White space is kept as it stands, as spreadsheets keep it.
func appendParagraph(dst []byte, x *xmlscan.Scanner) ([]byte, error) {
	for depth := x.Depth(); x.Depth() >= depth; {
		kind, err := x.Next()
		switch kind {
		case xmlscan.Text:
			dst = x.AppendText(dst)
		case xmlscan.Start:
			dst, err = appendInline(dst, x)
		}
		if err != nil {
			return dst, err
		}
		if len(dst) > scan.MaxRowBytes {
			return dst, grid.ErrRowTooLong
		}
	}
	return dst, nil
}

// appendInline appends what an element within a paragraph stands for. Most,
// such as spans and links, only wrap text.
func appendInline(dst []byte, x *xmlscan.Scanner) ([]byte, error) {
	switch string(x.Name()) {
	case "s":
		spaces := count(x.Attr("c"))
		if spaces > maxSpaces {
			return dst, errTooManySpaces
		}
		for range spaces {
			dst = append(dst, ' ')
		}
	case "tab":
		dst = append(dst, '\t')
	case "line-break":
		dst = append(dst, '\n')
	case "annotation", "note", "ruby-text", "frame":
		return dst, x.Skip()
	}
	return dst, nil
}

// maxSpaces limits a run of spaces that is written as a count. It is the length
// of Excel's longest cell.
const maxSpaces = 32_767

var errTooManySpaces = scan.CodeOverLimit.Errorf("a cell has more than the limit of %d spaces in a row", maxSpaces)

// count reads an attribute that says how many times something stands. It is 1 if
// the attribute is absent, and over every limit if it has more than nine digits.
func count(attribute []byte) int {
	n, size := grid.LeadingInt(attribute)
	if size == 9 && len(attribute) > size {
		return 1e9
	}
	return max(n, 1)
}
