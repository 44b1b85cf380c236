package diag

import (
	"errors"
	"fmt"
)

// A Code says what sort of problem or warning one is, in lower case with
// underscores. Each package declares its own as constants. Programs depend on
// them, so a code is kept for good, and docs/import-messages.md lists them all.
type Code string

// Errorf formats an error that carries the code.
func (c Code) Errorf(format string, args ...any) error {
	return &codedError{fmt.Errorf(format, args...), c}
}

type codedError struct {
	error
	code Code
}

func (e *codedError) Unwrap() error { return e.error }

// CodeOf returns the code that err carries, or fallback if it has none.
func CodeOf(err error, fallback Code) Code {
	if coded, ok := errors.AsType[*codedError](err); ok {
		return coded.code
	}
	return fallback
}

// A Warning is something that was skipped or is in doubt.
type Warning struct {
	Code    Code
	Message string
	// Row is the first row that it concerns, or 0 if it concerns no one row.
	Row int64
	// Heading is that of the file's column that it concerns, or "".
	Heading string
}

// Warnf formats a warning with the code.
func (c Code) Warnf(format string, args ...any) Warning {
	return Warning{Code: c, Message: fmt.Sprintf(format, args...)}
}
