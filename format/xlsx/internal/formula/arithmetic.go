package formula

import (
	"math"
	"strconv"
	"strings"
)

// An Expression works out a formula from the numbers of one row. NaN stands for
// a number that is not known, in the row and as the result.
type Expression func(row []float64) float64

// ParseArithmetic reads a formula that has only numbers, + - * / %, brackets,
// ROUND and references. Operand is given each reference's text, and returns its
// index in a row, or -1 if it has none. The result is nil for any other formula.
func ParseArithmetic(formula string, operand func(text string) int) Expression {
	const longest = 8192 // Excel's limit, which also bounds the recursion
	if len(formula) > longest {
		return nil
	}
	p := parser{rest: formula, operand: operand}
	if e := p.sum(); !p.failed && strings.TrimSpace(p.rest) == "" {
		return e
	}
	return nil
}

type parser struct {
	rest    string
	operand func(string) int
	failed  bool
}

func (p *parser) take(token string) bool {
	p.rest = strings.TrimLeft(p.rest, " \n")
	if p.failed || len(p.rest) < len(token) || !strings.EqualFold(p.rest[:len(token)], token) {
		return false
	}
	p.rest = p.rest[len(token):]
	return true
}

func (p *parser) need(token string) { p.failed = !p.take(token) }

func (p *parser) sum() Expression {
	e := p.product()
	for {
		switch left := e; {
		case p.take("+"):
			right := p.product()
			e = func(row []float64) float64 { return add(left(row), right(row)) }
		case p.take("-"):
			right := p.product()
			e = func(row []float64) float64 { return add(left(row), -right(row)) }
		default:
			return e
		}
	}
}

func (p *parser) product() Expression {
	e := p.factor()
	for {
		switch left := e; {
		case p.take("*"):
			right := p.factor()
			e = func(row []float64) float64 { return finite(left(row) * right(row)) }
		case p.take("/"):
			right := p.factor()
			e = func(row []float64) float64 { return finite(left(row) / right(row)) }
		default:
			return e
		}
	}
}

func (p *parser) factor() Expression {
	e := p.primary()
	if p.take("%") {
		return func(row []float64) float64 { return e(row) / 100 }
	}
	return e
}

func (p *parser) primary() Expression {
	switch {
	case p.take("-"):
		e := p.factor()
		return func(row []float64) float64 { return -e(row) }
	case p.take("("):
		defer p.need(")")
		return p.sum()
	case p.take("ROUND("):
		defer p.need(")")
		number := p.sum()
		p.need(",")
		places := p.sum()
		return func(row []float64) float64 { return round(number(row), places(row)) }
	}

	size := wordSize(p.rest)
	if strings.HasPrefix(p.rest[size:], "[") {
		size += bracketedSize(p.rest[size:])
	}
	text := p.rest[:size]
	p.rest = p.rest[size:]
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789.") == "" {
		return func([]float64) float64 { return number }
	}
	index := p.operand(text)
	p.failed = p.failed || index < 0
	return func(row []float64) float64 { return row[index] }
}

// finite returns NaN where a spreadsheet has an error.
func finite(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}

// add gives 0, as spreadsheets do, where all that is left is the error of rounding.
func add(a, b float64) float64 {
	if sum := a + b; !(math.Abs(sum) < math.Abs(a)*0x1p-50) {
		return finite(sum)
	}
	return 0
}

// round goes by the 15 digits that a spreadsheet shows, and so takes 2.675 to
// 2.68, though the nearest double is a little less than 2.675.
func round(x, places float64) float64 {
	if !(places >= 0 && places <= 15) {
		return math.NaN()
	}
	var text [32]byte
	unit := math.Pow10(int(places))
	units, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], x*unit, 'e', 14, 64)), 64)
	return finite(math.Round(units) / unit)
}
