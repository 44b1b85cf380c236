package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/decant-db/decant/internal/diag"
	"github.com/decant-db/decant/internal/read/scan"
	"github.com/decant-db/decant/internal/read/scan/jsonscan"
)

// ErrOption is matched by errors that come of an option and not of the input.
var ErrOption = diag.ErrOption

func optionError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrOption, fmt.Sprintf(format, args...))
}

// An Error says why the input cannot be read, where, and what to do about it.
// An error that is neither this nor an [ErrOption] is one of I/O, or the
// context's.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A readError carries a failure of I/O through the parsers, which would take it
// for damage.
type readError struct{ err error }

func (e readError) Error() string { return e.err.Error() }

// classify turns what a parser returned into what this package promises.
func (in *Input) classify(err error) error {
	if failure, ok := errors.AsType[readError](err); ok {
		return withoutEOF(failure.err)
	}
	switch {
	case errors.Is(err, ErrOption), err == io.EOF:
		return err
	case in.detected.Format == XLSX:
	case errors.Is(err, scan.ErrNotUTF8) && in.detected.Encoding == utf8Name:
		err = fmt.Errorf("%w; name the file's encoding, as in --encoding windows-1252, which Excel uses for Western languages", err)
	case errors.Is(err, scan.ErrNotUTF8):
		if at, ok := errors.AsType[*scan.LineError](err); ok {
			at.Err = fmt.Errorf("the text is not valid %s; the file is damaged, or needs another --encoding", in.detected.Encoding)
		}
	case errors.Is(err, jsonscan.ErrTooLong) && in.opts.Sheet == "":
		err = fmt.Errorf("%w; if it only wraps the array of records, name that array's key with --sheet", err)
	}
	return &Error{withoutEOF(err)}
}

// withoutEOF keeps a failure from being taken for the end of the rows.
func withoutEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", err.Error(), io.ErrUnexpectedEOF)
	}
	return err
}
