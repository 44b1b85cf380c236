package interpret_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/ar"
	"github.com/go-playground/locales/ca"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/hi"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/ja"
	"github.com/go-playground/locales/ko"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/th"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
	"github.com/go-playground/locales/zh"

	"github.com/decant-db/decant/internal/diag"
	"github.com/decant-db/decant/internal/value/interpret"
	"github.com/decant-db/decant/table"
)

func codesOf(c *interpret.Column) string {
	var codes []string
	for _, w := range c.Warnings() {
		codes = append(codes, string(w.Code))
	}
	return strings.Join(codes, " ")
}

func TestOtherColumnsAreEvidenceOfTheDecimalMark(t *testing.T) {
	for _, c := range []struct {
		text, others string
		kind         table.Kind
		semicolons   bool
		want         string // the value or the error's code, then the warnings' codes
	}{
		{"1,204", "45.10", table.KindDecimal, false, "1204"},
		{"1,204", "45.10", table.KindInt, true, "1204"},
		{"1,204", "45,10", table.KindDecimal, false, "1.204"},
		{"$1,204", "1,000,000", table.KindDecimal, false, "1204"},
		{"1.204", "45.10", table.KindDecimal, true, "1.204"},
		{"1.204", "45,10", table.KindInt, false, "1204"},
		{"1.204 €", "45,10", table.KindDecimal, false, "1204"},
		{"1.204", "45,10", table.KindDecimal, true, "1204 decimal_comma_assumed"},
		{"1.204", "7", table.KindDecimal, false, "1.204 decimal_point_assumed"},
		{"Rp 15.000", "45.10", table.KindDecimal, false, "15000"},
		{"1.204", "45,10", table.KindDecimal, false, "ambiguous_number"},
		{"1.204", "7", table.KindDecimal, true, "ambiguous_number"},
		{"1,204", "7", table.KindDecimal, false, "ambiguous_number"},
		{"1,204", "45.10|2,5", table.KindDecimal, false, "ambiguous_number"},
		{"2,000", "45,10", table.KindInt, false, "ambiguous_number"},
		{"2.000", "45.10", table.KindInt, false, "ambiguous_number"},
	} {
		column := interpret.NewColumn(c.kind, interpret.Options{})
		if _, err := column.Read(table.Text(c.text)); !errors.Is(err, interpret.ErrUndecided) {
			t.Fatalf("%s alone: %v", c.text, err)
		}
		columns := []*interpret.Column{column}
		for text := range strings.SplitSeq(c.others, "|") {
			other := interpret.NewColumn(table.KindDecimal, interpret.Options{})
			if _, err := other.Read(table.Text(text)); err != nil {
				t.Fatal(err)
			}
			columns = append(columns, other)
		}
		interpret.Settle(columns, c.semicolons)
		v, err := column.Read(table.Text(c.text))
		if got := strings.TrimSpace(string(diag.CodeOf(err, diag.Code(v.String()))) + " " + codesOf(column)); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestValuesThatMayBeWrongAreWarnedOf(t *testing.T) {
	for _, c := range []struct {
		kind        table.Kind
		texts, want string
	}{
		{table.KindInt, "4006381333931|4.00638E+12", "digits_lost"},
		{table.KindDecimal, "4,00638E+12", "digits_lost"},
		{table.KindDecimal, "1.23456789012346E+018", "digits_lost"},
		{table.KindText, "4E+12", "digits_lost"},
		{table.KindText, "1.23456789012346E+018", "digits_lost"},
		{table.KindDecimal, "4.006381333931E+12|1.5E+03|6.022E+23|1E-12", ""},
		{table.KindFloat64, "4.00638E+12", ""},
		{table.KindText, "1e+15|C++ 4|TYPE+12|=1+2|==", ""},
		{table.KindDecimal, "15%|20|7.5%", "mixed_percent"},
		{table.KindFloat64, "2,5|15%", "mixed_percent"},
		{table.KindDecimal, "15%|0|0.00|7.5%|$5|(300)", ""},
		{table.KindText, `="00417"`, "quoted_formula"},
		{table.KindInt, `="00417"`, "quoted_formula"},
		{table.KindDecimal, "5,-|3,50-", "dash_assumed"},
		{table.KindDecimal, "5,-|-3,50", ""},
		{table.KindDate, "14/03/2568", "other_calendar"},
		{table.KindTimestamp, "1403/12/24 09:30", "other_calendar"},
		{table.KindDate, "9999-12-31|0001-01-01|2099-12-31|1900-01-01", ""},
		{table.KindDate, "3 listopada 2025", "month_assumed"},
		{table.KindDate, "3 maja 2025|3 listopada 2025", ""},
	} {
		column := interpret.NewColumn(c.kind, interpret.Options{Zone: time.UTC})
		interpret.Settle([]*interpret.Column{column}, false)
		for text := range strings.SplitSeq(c.texts, "|") {
			v, err := column.Read(table.Text(text))
			if err != nil || c.kind == table.KindText && v.String() != text {
				t.Errorf("%s as %v gave %s, %v", text, c.kind, v, err)
			}
		}
		if got := codesOf(column); got != c.want {
			t.Errorf("%s as %v: got warnings %q, want %q", c.texts, c.kind, got, c.want)
		}
	}
}

func TestADateCellOfAnotherCalendarIsWarnedOf(t *testing.T) {
	day := time.Date(2568, 3, 14, 0, 0, 0, 0, time.UTC)
	for _, v := range []table.Value{table.Date(day), table.Timestamp(day)} {
		column := interpret.NewColumn(v.Kind(), interpret.Options{})
		if got, err := column.Read(v); err != nil || got.String() != v.String() || codesOf(column) != "other_calendar" {
			t.Errorf("%s gave %s, %v, %v", v, got, err, column.Warnings())
		}
	}
}

func TestAPaddedMarkerIsNullExceptInText(t *testing.T) {
	opts := interpret.Options{Null: []string{"-", "-999"}}
	if got := readAll(table.KindInt, opts, " -   ", "\u00a0-999", "-9", " $ - "); got != "NULL|NULL|-9|0" {
		t.Errorf("as integers: %s", got)
	}
	if got := readAll(table.KindText, opts, " - "); got != " - " {
		t.Errorf("as text: %q", got)
	}
}

func TestAGivenOrderNeverAsksToLookAhead(t *testing.T) {
	opts := interpret.Options{Order: interpret.DMY}
	if got := readAll(table.KindDate, opts, "3 listopada 2025", "3 prosinca 2025"); got != "ambiguous" {
		t.Errorf("Croatian after what was taken for Polish: %s", got)
	}
}

func TestDatesAreReadAsTheMainLanguagesWriteThem(t *testing.T) {
	for _, l := range []locales.Translator{
		ar.New(), ca.New(), cs.New(), de.New(), el.New(), es.New(), fi.New(), fr.New(), hi.New(), hr.New(), hu.New(), id.New(), it.New(),
		ja.New(), ko.New(), lt.New(), lv.New(), nl.New(), pl.New(), pt.New(), ru.New(), sv.New(), th.New(), tr.New(), uk.New(), zh.New(),
	} {
		for _, format := range []func(time.Time) string{l.FmtDateMedium, l.FmtDateLong} {
			var texts, want []string
			for month := time.December; month >= time.January; month-- {
				day := time.Date(2025, month, 14, 0, 0, 0, 0, time.UTC)
				texts, want = append(texts, format(day)), append(want, day.Format(time.DateOnly))
				if kind := interpret.ShapeOf([]byte(format(day))).Kind; kind != table.KindDate {
					t.Errorf("%s: %s looks like %v", l.Locale(), format(day), kind)
					break
				}
			}
			if got := readAll(table.KindDate, interpret.Options{}, texts...); got != strings.Join(want, "|") {
				t.Errorf("%s: %q gave %s", l.Locale(), texts, got)
			}
		}
	}
}
