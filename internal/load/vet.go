package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/table"
)

// Limits of a Vetter.
const (
	batchRows  = 5000
	batchBytes = 1 << 20
	// maxVetoes is the most refused values that are remembered.
	maxVetoes = 100_000
)

// A Vetter asks the server about the values that only it can judge. COPY would
// stop at the first bad one; this finds them all, and writes nothing.
type Vetter struct {
	session *pgsession.Session
	batches []batch
	rows    int
	size    int
	vetoes  []Veto
}

// A Veto is a value that the server refuses.
type Veto struct {
	Row int64
	Fault
}

// A batch is values of one field, and the rows that they came from.
type batch struct {
	field  *Field
	rows   []int64
	values []byte // an array literal, but for its braces
	value  []byte
}

// NewVetter returns a Vetter for the plan's rows.
func (p *Plan) NewVetter(s *pgsession.Session) *Vetter {
	v := &Vetter{session: s}
	for i := range p.Fields {
		if f := &p.Fields[i]; !f.encoder.Binary {
			v.batches = append(v.batches, batch{field: f})
		}
	}
	return v
}

// Add takes a row. It passes over a cell that [Plan.AppendRow] will refuse.
func (v *Vetter) Add(row table.Row, number int64) error {
	for i := range v.batches {
		b := &v.batches[i]
		value, err := b.field.Reader.Read(row[b.field.Source])
		if err != nil || b.field.encoder.IsNull(value) {
			continue
		}
		if b.value, err = b.field.encoder.AppendLiteral(b.value[:0], value); err != nil {
			continue
		}
		b.rows, b.values = append(b.rows, number), append(b.values, ',', '"')
		for _, c := range b.value {
			if c == '"' || c == '\\' {
				b.values = append(b.values, '\\')
			}
			b.values = append(b.values, c)
		}
		b.values = append(b.values, '"')
		v.size += len(b.value)
	}
	if v.rows++; v.rows < batchRows && v.size < batchBytes {
		return nil
	}
	return v.flush()
}

// Finish returns the refused values, in the order of their rows.
func (v *Vetter) Finish() ([]Veto, error) {
	err := v.flush()
	slices.SortStableFunc(v.vetoes, func(a, b Veto) int { return cmp.Compare(a.Row, b.Row) })
	return v.vetoes, err
}

// vetBlock tries each value as the type. A DO block has no arguments and no
// result, so a setting carries both.
const vetBlock = `
DECLARE
	value text;
	i int := 0;
	refused json[] := '{}';
BEGIN
	FOREACH value IN ARRAY current_setting('decant.vet')::text[] LOOP
		BEGIN
			DECLARE typed %s := value; BEGIN END;
		EXCEPTION WHEN OTHERS THEN
			refused := refused || json_build_object('index', i, 'reason', left(SQLERRM, 200));
		END;
		i := i + 1;
	END LOOP;
	PERFORM set_config('decant.vet', to_json(refused)::text, true);
END`

func (v *Vetter) flush() error {
	v.rows, v.size = 0, 0
	for i := range v.batches {
		b := &v.batches[i]
		if len(b.rows) == 0 {
			continue
		}
		if err := v.ask(b); err != nil {
			return err
		}
		if len(v.vetoes) > maxVetoes {
			return Refuse("the server refuses more than %d values, the last in column %q: %w", maxVetoes, b.field.Column.Name, v.vetoes[len(v.vetoes)-1].Err)
		}
		b.rows, b.values = b.rows[:0], b.values[:0]
	}
	return nil
}

func (v *Vetter) ask(b *batch) error {
	s := v.session
	if err := queryRow(s, "SELECT FROM set_config('decant.vet', $1, true)", "{"+string(b.values[1:])+"}").Scan(); err != nil {
		return s.Explain(err)
	}
	block := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(fmt.Sprintf(vetBlock, b.field.Column.TypeName))
	if err := s.Exec("DO E'" + block + "'"); err != nil {
		return err
	}
	var answer []byte
	if err := s.QueryValue("SELECT current_setting('decant.vet')", &answer); err != nil {
		return err
	}
	var refused []struct {
		Index  int
		Reason string
	}
	if err := json.Unmarshal(answer, &refused); err != nil {
		return err
	}
	for _, r := range refused {
		v.vetoes = append(v.vetoes, Veto{b.rows[r.Index], Fault{b.field, errors.New(r.Reason)}})
	}
	return nil
}
