package diag

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestRespell(t *testing.T) {
	spell := func(o Option) string {
		if o.Field == "Unknown" {
			return ""
		}
		return fmt.Sprintf("<%s%q>", o.Field, o.Values)
	}
	for message, want := range map[string]string{
		"use `FillMerged`, or `HeaderRow: 3`":    `use <FillMerged[]>, or <HeaderRow["3"]>`,
		"use `Decimal: ','`":                     `use <Decimal[","]>`,
		"use `Map: {\"a \\\"`b\": \"\"}`":        "use <Map[\"a \\\"`b\" \"\"]>",
		"found \"`Range`\"; use `Range: \"B3\"`": "found \"`Range`\"; use <Range[\"B3\"]>",
		"`Unknown` and ``` stay":                 "`Unknown` and ``` stay",
	} {
		if got := Respell(message, spell); got != want {
			t.Errorf("%s became %s, want %s", message, got, want)
		}
	}
}

func TestKindAndCodeSurviveWrapping(t *testing.T) {
	err := fmt.Errorf("a.csv: %w", WithKind(ErrBadFile, Code("cut_off").Errorf("it ends early: %w", io.ErrUnexpectedEOF)))
	if !errors.Is(err, ErrBadFile) || !errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, ErrOption) {
		t.Errorf("%v is of the wrong kinds", err)
	}
	if code := CodeOf(err, "other"); code != "cut_off" {
		t.Errorf("the code is %s", code)
	}
	if want := "a.csv: it ends early: unexpected EOF"; err.Error() != want {
		t.Errorf("the text is %q, want %q", err, want)
	}
}

func TestWithoutAdviceKeepsWhatIsWrong(t *testing.T) {
	for message, want := range map[string]string{
		"it reads two ways; use `DateOrder: \"dmy\"`; or write the year first": "it reads two ways; or write the year first",
		"line 3: it is not UTF-8: give `Encoding: \"latin1\"`":                 "line 3: it is not UTF-8",
		"found \"`Map`\": it is too long":                                      "found \"`Map`\": it is too long",
	} {
		if got := WithoutAdvice(message); got != want {
			t.Errorf("%s gave %s", message, got)
		}
	}
}
