// Package workbook reads the cells of an xlsx file, one row at a time and
// without allocating. It holds the shared strings in memory, and nothing else
// that grows with the file.
package workbook

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/decant-db/decant/internal/read/scan/xmlscan"
)

// Limits on a workbook.
const (
	// MaxPartBytes limits the XML of a sheet or of the shared strings.
	MaxPartBytes = 16 << 30
	// MaxIndexBytes limits the XML of the styles and of each list of parts.
	MaxIndexBytes = 64 << 20
	// MaxSharedBytes limits the memory that the shared strings take.
	MaxSharedBytes = 1 << 30
	// MaxMerges limits the merged ranges that [Book.Merges] returns.
	MaxMerges = 4 << 20
)

// A Book is an open workbook. It holds nothing that needs closing.
type Book struct {
	// Sheets are the worksheets, in the order of their tabs.
	Sheets []Sheet

	parts    map[string]*zip.File // by partKey
	date1904 bool
	styles   []numberFormat // by a cell's style index
	shared   sharedStrings
}

// A Sheet is one tab of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

type relationship struct{ kind, target string }

// Open reads a workbook's list of sheets, its styles and its shared strings.
func Open(r io.ReaderAt, size int64) (*Book, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is extracted
		return nil, fmt.Errorf("the workbook is cut off or damaged; get or save it again: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, inflate)
	b := &Book{parts: make(map[string]*zip.File, len(archive.File))}
	for _, file := range archive.File {
		b.parts[partKey(file.Name)] = file
	}
	main, err := b.mainPart()
	if err != nil {
		return nil, err
	}
	related, err := b.relationships(main)
	if err != nil {
		return nil, err
	}
	if err := b.readSheetList(main, related); err != nil {
		return nil, err
	}
	if err := b.readStyles(b.find(related, "styles", "xl/styles.xml")); err != nil {
		return nil, err
	}
	return b, b.readSharedStrings(b.find(related, "sharedStrings", "xl/sharedstrings.xml"))
}

// partKey folds the ways in which programs spell a part's name.
func partKey(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:])
}

// find returns the part of the given kind, or else the usual one, or else "".
func (b *Book) find(related map[string]relationship, kind, usual string) string {
	for _, r := range related {
		if r.kind == kind && b.parts[r.target] != nil {
			return r.target
		}
	}
	if b.parts[usual] == nil {
		return ""
	}
	return usual
}

func (b *Book) mainPart() (string, error) {
	related, err := b.relationships("")
	if err != nil {
		return "", err
	}
	const convert = "; save it as .xlsx or CSV"
	switch main := b.find(related, "officeDocument", "xl/workbook.xml"); {
	case b.parts["xl/workbook.bin"] != nil:
		return "", errors.New("this is a binary .xlsb workbook" + convert)
	case b.parts["mimetype"] != nil && b.parts["content.xml"] != nil:
		return "", errors.New("this is an OpenDocument (.ods) file" + convert)
	case b.parts["index/document.iwa"] != nil:
		return "", errors.New("this is an Apple Numbers file" + convert)
	case strings.HasPrefix(main, "word/") || strings.HasPrefix(main, "ppt/"):
		return "", errors.New("this is a Word or PowerPoint file; copy its table to a workbook")
	case main == "":
		return "", errors.New("this is a ZIP archive and not a workbook; unpack it, and import the file inside")
	default:
		return main, nil
	}
}

// relationships returns those of a part, or of the package for "", by their ids.
func (b *Book) relationships(part string) (map[string]relationship, error) {
	dir, base := path.Split(part)
	related := map[string]relationship{}
	list := dir + "_rels/" + base + ".rels"
	if b.parts[list] == nil {
		return related, nil
	}
	return related, b.eachElement(list, MaxIndexBytes, func(x *xmlscan.Scanner) error {
		if string(x.Name()) == "Relationship" {
			target := x.AttrString("Target")
			if !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, `\`) {
				target = dir + target
			}
			related[x.AttrString("Id")] = relationship{path.Base(x.AttrString("Type")), partKey(target)}
		}
		return nil
	})
}

func (b *Book) readSheetList(main string, related map[string]relationship) error {
	err := b.eachElement(main, MaxIndexBytes, func(x *xmlscan.Scanner) error {
		switch string(x.Name()) {
		case "workbookPr": // extensions have an element of this name too
			system := x.AttrString("date1904")
			b.date1904 = b.date1904 || system == "1" || system == "true"
		case "sheet":
			if r := related[x.AttrString("id")]; r.kind == "worksheet" {
				state := x.AttrString("state")
				name := unescape([]byte(x.AttrString("name")))
				b.Sheets = append(b.Sheets, Sheet{string(name), state != "" && state != "visible", r.target})
			}
		}
		return nil
	})
	if err == nil && len(b.Sheets) == 0 {
		return errors.New("the workbook has no worksheet")
	}
	return err
}

// eachElement calls visit at each start tag of a part, which visit may read beyond.
func (b *Book) eachElement(name string, limit uint64, visit func(*xmlscan.Scanner) error) error {
	part, err := b.openPart(name, limit)
	if err != nil {
		return err
	}
	defer part.close()
	return part.explain(part.eachElement(visit))
}
