package decant

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/decant-db/decant/internal/load"
	"github.com/decant-db/decant/internal/value/infer"
	"github.com/decant-db/decant/table"
)

// reasonColumn is the last column of a file of rejects.
const reasonColumn = "decant_error"

// shiftedMark ends the reasons of a row that had too many cells. In the rejects
// it has the right number, and would otherwise go in with its cells misplaced.
const shiftedMark = "put the cells in their places, and then empty " + reasonColumn

// isStillShifted reports whether a row has reasons that end in shiftedMark.
func (im *importer) isStillShifted(row table.Row) bool {
	if !im.hasReasons {
		return false
	}
	reasons := row[len(row)-1]
	return reasons.Kind() == table.KindText && bytes.HasSuffix(reasons.Bytes(), []byte(shiftedMark))
}

// rejects writes rows as they stood in the file, each with its problems.
type rejects struct {
	out    io.Writer
	writer table.Writer
	cells  int // how many of a row's are written
	// documents are the fields of JSON columns. Text is a string there in a JSON
	// file and a document in any other, so they are written as what they meant.
	documents []load.Field
	row       table.Row // the last that was written
}

func (im *importer) newRejects(plan *load.Plan) (*rejects, error) {
	format, opts := CSV, &ExportOptions{}
	if im.values.JSONStrings {
		format = JSONL
	}
	if format = cmp.Or(im.opts.RejectsFormat, format); format == CSV && im.input.Detected().Delimiter == ';' {
		opts.Delimiter = ';'
	}
	writer, err := format.newWriter(im.opts.Rejects, opts.forWriter(), nil)
	if err != nil {
		return nil, err
	}

	var set table.Set
	positional := infer.Names(im.input.Header())
	for i, column := range im.summary.Columns {
		name := column.Heading
		if im.opts.NoHeader {
			name = cmp.Or(column.Name, positional[i])
		}
		// The reasons of an earlier attempt are replaced.
		if !im.hasReasons || i < len(positional)-1 {
			set.Columns = append(set.Columns, table.Column{Name: name, Kind: table.KindMixed})
		}
	}
	r := &rejects{out: im.opts.Rejects, writer: writer, cells: len(set.Columns)}
	for _, f := range plan.Fields {
		if f.Reader.Kind() == table.KindJSON {
			r.documents = append(r.documents, f)
		}
	}
	set.Columns = append(set.Columns, table.Column{Name: reasonColumn, Kind: table.KindText})
	if err := writer.BeginSet(set); err != nil {
		writer.Abandon()
		return nil, rejectsError(err)
	}
	return r, nil
}

// write adds a row. Cells beyond the header have no column, so follow the reasons.
func (r *rejects) write(row, surplus table.Row, problems []ImportProblem) error {
	var reasons []string
	for _, problem := range problems {
		reasons = append(reasons, problem.String())
	}
	if len(surplus) > 0 {
		reasons = append(reasons, fmt.Sprintf("the cells left over are %q", surplus), shiftedMark)
	}
	r.row = append(append(r.row[:0], row[:r.cells]...), table.Text(strings.Join(reasons, "; ")))
	for _, f := range r.documents {
		if document, err := f.Reader.Read(row[f.Source]); err == nil {
			r.row[f.Source] = document
		}
	}
	return rejectsError(r.writer.WriteRow(r.row))
}

func (r *rejects) finish() error {
	_, err := r.writer.Finish()
	if out, ok := r.out.(interface{ Flush() error }); ok && err == nil && r.row != nil {
		err = out.Flush()
	}
	return rejectsError(err)
}

func (r *rejects) abandon() { r.writer.Abandon() }

func rejectsError(err error) error {
	if err != nil {
		return fmt.Errorf("writing the rejects: %w", err)
	}
	return nil
}
