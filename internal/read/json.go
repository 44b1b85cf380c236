package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/jsonscan"
	"github.com/decant-db/decant/table"
)

// maxKeyBytes limits the distinct keys of a file, taken together.
const maxKeyBytes = 16 << 20

// keys gives each distinct key a column, in the order of first appearance.
type keys struct {
	names   []string
	columns map[string]int
	size    int
}

// find tries the likeliest column first, as records tend to list keys alike.
func (k *keys) find(key []byte, likely int) (column int, ok bool) {
	if likely < len(k.names) && k.names[likely] == string(key) {
		return likely, true
	}
	column, ok = k.columns[string(key)]
	return column, ok
}

func (k *keys) add(r *jsonscan.Record) error {
	for i, member := range r.Members {
		if _, ok := k.find(member.Key, i); ok {
			continue
		}
		if k.size += len(member.Key); len(k.names) == scan.MaxColumns || k.size > maxKeyBytes {
			return fmt.Errorf("line %d: the records have more than the limit of %d distinct keys, or %d MiB of them",
				r.Line, scan.MaxColumns, maxKeyBytes>>20)
		}
		name := string(member.Key)
		k.columns[name], k.names = len(k.names), append(k.names, name)
	}
	return nil
}

func (in *Input) jsonScanner() (*jsonscan.Scanner, error) {
	text, err := in.text()
	if err != nil {
		return nil, err
	}
	scanner := jsonscan.New(text)
	if in.opts.Sheet != "" {
		err = scanner.Enter(in.opts.Sheet)
	}
	if errors.Is(err, jsonscan.ErrNoMember) {
		err = optionError("--sheet %q: the file is not an object with an array under that key", in.opts.Sheet)
	}
	return scanner, err
}

// openJSON reads the whole file for its keys, as the last record may add one.
func (in *Input) openJSON() error {
	if in.opts.NoHeader || in.opts.HeaderRow > 0 || in.opts.Range != "" {
		return optionError("--no-header, --header-row and --range do not apply to JSON, whose keys name its columns")
	}
	scanner, err := in.jsonScanner()
	if err != nil {
		return err
	}
	found := &keys{columns: map[string]int{}}
	var doubt string
	for count := 0; ; count++ {
		r, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = found.add(r)
		}
		if err != nil {
			return err
		}
		if doubt = ""; count == 0 && scanner.Lines() {
			doubt = doubtLoneObject(r)
		}
	}
	if doubt != "" {
		in.note("the file is one object, and was read as one row; %s", doubt)
	}
	if in.detected.Format, in.detected.Sheet = JSON, in.opts.Sheet; scanner.Lines() {
		in.detected.Format = JSONL
	}
	in.layout = layout{header: found.names, keyed: true}
	in.openGrid = func() (grid, error) {
		scanner, err := in.jsonScanner()
		width := len(found.names)
		return &jsonGrid{scanner: scanner, keys: found, record: record{cells: make(table.Row, width)}, setBy: make([]int64, width)}, err
	}
	return nil
}

// doubtLoneObject says what to do if a file's only object seems to hold a whole
// table: wrapped, or keyed by column or by row.
func doubtLoneObject(r *jsonscan.Record) string {
	var names []string // of arrays of objects
	nested, deep := 0, false
	for _, member := range r.Members {
		if member.Value.Kind() != table.KindJSON {
			continue
		}
		nested, deep = nested+1, deep || holdsRecords(member.Value.Bytes())
		if items, ok := bytes.CutPrefix(member.Value.Bytes(), []byte("[")); ok && bytes.TrimSpace(items)[0] == '{' {
			names = append(names, string(member.Key))
		}
	}
	switch {
	case len(names) > 0:
		return fmt.Sprintf("to read the records in its array %s, use --sheet %q", quoteAll(names), names[0])
	case deep, nested > 1 && nested == len(r.Members):
		return `if it holds a table, save that as an array of records, as pandas does with orient="records"`
	default:
		return ""
	}
}

// holdsRecords looks for the start of an array of objects, at any depth.
func holdsRecords(value []byte) bool {
	for part := range bytes.SplitSeq(value[1:], []byte("[")) {
		if bytes.HasPrefix(bytes.TrimSpace(part), []byte("{")) {
			return true
		}
	}
	return false
}

type jsonGrid struct {
	scanner *jsonscan.Scanner
	keys    *keys
	record  record
	count   int64
	setBy   []int64 // for each column, the count of the last record that had it
}

func (g *jsonGrid) next() (*record, error) {
	from, err := g.scanner.Next()
	if err != nil {
		return nil, err
	}
	r := &g.record
	g.count++
	if r.number, r.faults = g.count, r.faults[:0]; g.scanner.Lines() {
		r.number = from.Line
	}
	clear(r.cells)
	for i, member := range from.Members {
		column, ok := g.keys.find(member.Key, i)
		switch {
		case !ok:
			return nil, errors.New("the file changed while it was being read")
		case g.setBy[column] == g.count:
			r.faults = append(r.faults, Fault{Column: -1, Reason: fmt.Sprintf("the record has the key %.80q twice; remove one", member.Key)})
		case member.Broken:
			r.faults = append(r.faults, Fault{Column: column, Reason: `a \u escape holds half of a surrogate pair, which is no character; correct it`})
		}
		r.cells[column], g.setBy[column] = member.Value, g.count
	}
	return r, nil
}

func (g *jsonGrid) close() {}
