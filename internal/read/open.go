package read

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
)

// Open detects what r holds, and finds its header. The context governs the Input
// until it is closed. Neither Open nor Close closes r.
func Open(ctx context.Context, r io.Reader, opts *Options) (*Input, error) {
	in := &Input{}
	if opts != nil {
		in.opts = *opts
	}
	err := in.opts.check()
	if err != nil {
		return nil, err
	}
	if in.area, err = parseRange(in.opts.Range); err != nil {
		return nil, err
	}
	in.source = newOuterSource(ctx, r, in.opts.TempDir)
	if err = in.detect(); err == nil {
		in.source.recording = in.opts.Rewind
		err = in.start()
	}
	if err != nil {
		return nil, errors.Join(in.classify(err), in.Close())
	}
	return in, nil
}

func (in *Input) detect() error {
	start, err := head(in.content())
	if err == nil && bytes.HasPrefix(start, []byte(gzipMagic)) {
		in.detected.Gzip = true
		start, err = head(in.content())
	}
	if err == nil {
		err = in.refuseBinary(start)
	}
	switch zipped, format := bytes.HasPrefix(start, []byte(zipMagic)), in.opts.Format; {
	case err != nil:
		return err
	case len(start) == 0 && format != JSONL:
		return errEmpty
	case zipped && (format == "" || format == XLSX):
		return in.openWorkbook()
	case zipped:
		return optionError("the file is a workbook or a ZIP archive, not %s; leave out --format", format)
	case format == XLSX:
		return optionError("the file is not an xlsx workbook; leave out --format")
	}
	if in.charset, err = charsetOf(start, in.opts.Encoding); err != nil {
		return err
	}
	in.detected.Encoding = in.charset.name
	switch in.opts.Format {
	case JSON, JSONL:
		return in.openJSON()
	case CSV, TSV:
		return in.openCSV()
	default:
		return in.openText()
	}
}

var errEmpty = errors.New("the file is empty; check what made it")

// openText opens text whose format was not given.
func (in *Input) openText() error {
	text, err := in.text()
	if err != nil {
		return err
	}
	start, err := head(text)
	if err != nil {
		return err
	}
	look, extension := lookOf(start), in.opts.extension()
	if first := bytes.TrimSpace(start); look == looksDelimited && strings.HasPrefix(extension, ".json") &&
		len(first) > 0 && (first[0] == '[' || first[0] == '{') {
		look = mayBeJSON
	}
	switch {
	case look == looksDelimited:
		return in.openCSV()
	case look == looksJSON:
		// A column's name can be a bracket, but no such file is valid JSON.
		if err := in.openJSON(); err == nil || !in.startsWithColumns() {
			return err
		}
		return in.openCSV()
	case in.startsWithColumns():
		return in.openCSV()
	case look == looksMarkup:
		return errors.New("the file is HTML or XML, whatever its name; open it in a spreadsheet and save it as .xlsx, or give --format csv")
	case look == looksFenced:
		return errors.New("the file is wrapped in a Markdown code fence; remove the ``` lines")
	case look == looksBinary:
		return errors.New("the file is not a workbook, CSV or JSON: its first line holds NUL bytes; if it is text, give its --encoding")
	case extension == ".csv" || extension == ".tsv":
		return in.openCSV()
	default:
		return in.openJSON()
	}
}
