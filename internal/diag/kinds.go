// Package diag holds what decant's messages have in common: the kinds of error,
// the stable codes of problems and warnings, and the way advice names an option.
//
// A program decides by a kind or a code, never by a message's wording.
package diag

import (
	"errors"
	"fmt"
)

// The kinds of error. Package decant exports and documents them.
var (
	ErrOption     = errors.New("invalid option")
	ErrBadFile    = errors.New("bad file")
	ErrNoTable    = errors.New("no such table")
	ErrRefused    = errors.New("refused by the database")
	ErrConnection = errors.New("no connection to the database")
)

// WithKind returns an error that reads as err does, and matches both err and
// kind. It returns nil if err is nil.
func WithKind(kind, err error) error {
	if err == nil || errors.Is(err, kind) {
		return err
	}
	return &kindError{err, kind}
}

type kindError struct {
	error
	kind error
}

func (e *kindError) Unwrap() error        { return e.error }
func (e *kindError) Is(target error) bool { return target == e.kind }

// Optionf formats an error of the kind [ErrOption].
func Optionf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrOption, fmt.Errorf(format, args...))
}

// BadFilef formats an error of the kind [ErrBadFile].
func BadFilef(format string, args ...any) error {
	return WithKind(ErrBadFile, fmt.Errorf(format, args...))
}

// Refusedf formats an error of the kind [ErrRefused].
func Refusedf(format string, args ...any) error {
	return WithKind(ErrRefused, fmt.Errorf(format, args...))
}
