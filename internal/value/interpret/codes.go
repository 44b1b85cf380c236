package interpret

import (
	"errors"

	"github.com/decant-db/decant/internal/diag"
)

// The codes of errors that concern one value.
const (
	codeWrongType   diag.Code = "wrong_type"
	codeOutOfRange  diag.Code = "out_of_range"
	codeNotWhole    diag.Code = "not_whole_number"
	codeLoneDash    diag.Code = "lone_dash"
	codeOtherStyle  diag.Code = "other_style"
	codeNoSuchDate  diag.Code = "no_such_date"
	codeNoSuchTime  diag.Code = "no_such_time"
	codeShortYear   diag.Code = "short_year"
	codeTimeInDate  diag.Code = "time_in_date"
	codeDateSerial  diag.Code = "date_serial"
	codeZoneName    diag.Code = "zone_name"
	codeZoneUnknown diag.Code = "zone_unknown"
	codeNotHex      diag.Code = "not_hex"
	codeNotJSON     diag.Code = "not_json"
)

// The codes of an [AmbiguityError].
const (
	codeAmbiguousNumber diag.Code = "ambiguous_number"
	codeAmbiguousDate   diag.Code = "ambiguous_date"
	codeAmbiguousMonth  diag.Code = "ambiguous_month"
	codeMixedCurrencies diag.Code = "mixed_currencies"
)

// The codes of warnings.
const (
	codePointAssumed    diag.Code = "decimal_point_assumed"
	codeCommaAssumed    diag.Code = "decimal_comma_assumed"
	codeMonthAssumed    diag.Code = "month_assumed"
	codeDigitsLost      diag.Code = "digits_lost"
	codeMixedPercent    diag.Code = "mixed_percent"
	codeDashAssumed     diag.Code = "dash_assumed"
	codeQuotedFormula   diag.Code = "quoted_formula"
	codeOtherCalendar   diag.Code = "other_calendar"
	codeCenturyAssumed  diag.Code = "century_assumed"
	codeOffsetConverted diag.Code = "offset_converted"
)

var (
	// ErrUndecided means that the value reads two ways, and that a later one
	// may tell which. It is a signal to the caller, not a message for users.
	ErrUndecided = errors.New("the value reads two ways")
	// ErrMismatch means that the value is nothing like the column's kind.
	ErrMismatch = codeWrongType.Errorf("the value is of another type")
	// ErrRange means that the value is too large or too small for its type.
	ErrRange = codeOutOfRange.Errorf("it is out of range")
)

// An AmbiguityError concerns a whole column, not one value: going on without
// that value would still risk misreading the others.
type AmbiguityError struct{ err error }

func (e *AmbiguityError) Error() string { return e.err.Error() }

// Unwrap returns the error that carries the code.
func (e *AmbiguityError) Unwrap() error { return e.err }

func ambiguity(code diag.Code, format string, args ...any) error {
	return &AmbiguityError{code.Errorf(format, args...)}
}
