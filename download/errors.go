package download

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/decant-db/decant"
	"github.com/decant-db/decant/internal/pg/pgsession"
	"github.com/decant-db/decant/internal/sys/spool"
)

// An Error is an answer that the client may see. Return one, or an error that
// wraps one, from a handler's function or from a Source. Any other error
// becomes a 500 that says nothing of its cause.
type Error struct {
	// Status is an HTTP status from 400 to 599.
	Status int
	// Message is sent as plain text. The default is the status's name.
	Message string
}

// Error returns the message.
func (e *Error) Error() string { return cmp.Or(e.Message, http.StatusText(e.Status)) }

const (
	statusClientGone = 499 // nginx's, and so known to dashboards
	retryAfter       = "5" // seconds
)

var (
	errBusy       = &Error{http.StatusServiceUnavailable, "The server is busy with other downloads. Try again shortly."}
	errStopping   = &Error{http.StatusServiceUnavailable, "The server is stopping. Try again shortly."}
	errNoRoom     = &Error{http.StatusServiceUnavailable, "The server has no room for this download. Try again later, or ask for fewer rows."}
	errNoDatabase = &Error{http.StatusServiceUnavailable, "The database cannot be reached. Try again shortly."}
	errRaw        = &Error{http.StatusForbidden, "This server does not give raw files. Leave out raw=1, or ask for JSON."}
	errExpired    = &Error{http.StatusGone, "The file is no longer held. Ask for it again."}
	errTooSlow    = &Error{http.StatusGatewayTimeout, "The query ran past its time limit. Ask for fewer rows."}
	errInternal   = &Error{http.StatusInternalServerError, "The download failed. The server's log says why."}
	errUnsent     = &Error{http.StatusRequestTimeout, "The rest of the request did not arrive."}
	errGone       = &Error{statusClientGone, "the client has gone"}
	errStalled    = &Error{statusClientGone, "the client stopped reading"}
)

// Answer returns what a client may be told of an error from [Manager.Do] or
// [Manager.Prepare]: what a handler would have sent. Do not change it.
func Answer(err error) *Error {
	if answer, ok := errors.AsType[*Error](err); ok && answer.Status >= 400 && answer.Status <= 599 {
		return answer
	}
	if errors.Is(err, spool.ErrFull) {
		return errNoRoom
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok || errors.Is(err, pgsession.ErrLost) || errors.Is(err, decant.ErrConnection) {
		return errNoDatabase
	}
	return errInternal
}
