// Package infer chooses the names and types of a new table's columns.
//
// It is cautious: a column gets a type only if every value in it has that
// type, and text otherwise, since text loses nothing.
package infer

import (
	"errors"
	"fmt"

	"github.com/decant-db/decant/internal/diag"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

// kinds is a set of kinds.
type kinds uint32

const (
	numbers   kinds = 1<<table.KindInt | 1<<table.KindDecimal
	dateTimes kinds = 1<<table.KindDate | 1<<table.KindTimestamp | 1<<table.KindTimestampTZ
)

func (s kinds) within(set kinds) bool { return s&^set == 0 }

// A Column gathers what a column's values say of its type.
type Column struct {
	seen    kinds
	certain bool // a value was not doubtful
	// The first letters of the doubtful booleans: F alone may be a sex, and NO
	// a country, but F beside T is neither.
	letters uint32
	// numbers and dates find text that is written in conflicting styles.
	numbers, dates *interpret.Column
	jsonStrings    bool
	conflict       error // the first such conflict

	// typed and untyped count the values that have a type and those that are text.
	typed, untyped int64
	firstText      string
}

// maxTextLead ends the search for a type: once a column has this many more
// texts than typed values, it is text, and no warning is due.
const maxTextLead = 100

// The codes of warnings.
const (
	codeMostlyTyped diag.Code = "mostly_typed"
	codeMixedStyles diag.Code = "mixed_styles"
)

// NewColumn returns a Column whose text is read with the options.
func NewColumn(opts interpret.Options) *Column {
	return &Column{
		numbers:     interpret.NewColumn(table.KindDecimal, opts),
		dates:       interpret.NewColumn(table.KindTimestampTZ, opts),
		jsonStrings: opts.JSONStrings,
	}
}

// Add takes account of a value.
func (c *Column) Add(v table.Value) {
	switch v.Kind() {
	case table.KindNull:
	case table.KindText:
		if c.untyped < c.typed+maxTextLead {
			c.addText(v)
		}
	case table.KindDecimal:
		c.add(v, interpret.Shape{Kind: numberKind(v.Bytes())})
	default:
		c.add(v, interpret.Shape{Kind: v.Kind()})
	}
}

func (c *Column) add(v table.Value, shape interpret.Shape) {
	c.seen, c.certain = c.seen|1<<shape.Kind, c.certain || !shape.Doubtful
	if shape.Kind == table.KindText {
		if c.untyped++; c.untyped == 1 {
			c.firstText = fmt.Sprintf("%.40q", v)
		}
	} else if !shape.Doubtful {
		c.typed++
	}
}

// numberKind returns the kind of a cell that is a number by its own type.
func numberKind(digits []byte) table.Kind {
	if interpret.ShapeOf(digits).Kind == table.KindInt {
		return table.KindInt
	}
	return table.KindDecimal
}

func (c *Column) addText(v table.Value) {
	shape := interpret.ShapeOf(v.Bytes())
	var err error
	switch kind := kinds(1) << shape.Kind; {
	case shape.Kind == table.KindNull:
		return
	case c.jsonStrings && shape.Kind == table.KindBool, c.jsonStrings && kind.within(numbers):
		// JSON has numbers and booleans, so one in quotes is meant as text, or
		// is there because JSON could not hold it.
		shape.Doubtful = true
	case shape.Kind == table.KindBool && shape.Doubtful:
		c.letters |= letterOf(v.Bytes())
	}
	switch kind := kinds(1) << shape.Kind; {
	case kind.within(numbers):
		_, err = c.numbers.Read(v)
	case kind.within(dateTimes):
		_, err = c.dates.Read(v)
	}
	if err != nil && !errors.Is(err, interpret.ErrUndecided) {
		shape.Kind = table.KindText
		if c.conflict == nil {
			c.conflict = codeMixedStyles.Errorf("%.40q: %w", v, err)
		}
	}
	c.add(v, shape)
}

// letterOf returns a bit for the first letter in text.
func letterOf(text []byte) uint32 {
	for _, b := range text {
		if n := (b | 0x20) - 'a'; n < 26 {
			return 1 << n
		}
	}
	return 0
}

// Type returns the PostgreSQL type that holds every value added. With text, it
// may also return why values that look like numbers or dates were not made so.
func (c *Column) Type() (name string, reason error) {
	const trueFalse, yesNo = 1<<('t'-'a') | 1<<('f'-'a'), 1<<('y'-'a') | 1<<('n'-'a')
	switch seen := c.seen; {
	case seen&(1<<table.KindJSON) != 0:
		return "jsonb", nil
	case !c.certain && c.letters != trueFalse && c.letters != yesNo:
		return "text", c.conflict
	case seen == 1<<table.KindBool:
		return "boolean", nil
	case seen == 1<<table.KindInt:
		return "bigint", nil
	case seen.within(numbers):
		return "numeric", nil
	case seen == 1<<table.KindDate:
		return "date", nil
	case seen.within(1<<table.KindDate | 1<<table.KindTimestamp):
		return "timestamp", nil
	case seen.within(dateTimes):
		return "timestamptz", nil
	case seen == 1<<table.KindTimeOfDay:
		return "time", nil
	case seen == 1<<table.KindUUID:
		return "uuid", nil
	case c.conflict == nil && c.untyped > 0 && c.typed > c.untyped:
		return "text", codeMostlyTyped.Errorf("%s, though most of its values have a type; to give it one, use `Types`, with `Null`, `Range` or `Rejects` for the rest", c.firstText)
	default:
		return "text", c.conflict
	}
}

// Warnings returns what there is to say about the new column, including the
// reason that [Column.Type] gives. The caller adds the column's heading.
func (c *Column) Warnings() []diag.Warning {
	_, reason := c.Type()
	if reason == nil {
		return nil
	}
	return []diag.Warning{diag.CodeOf(reason, codeMixedStyles).Warnf("it is text because of %v", reason)}
}
