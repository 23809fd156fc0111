package session

import (
	"errors"
	"fmt"

	"agent/internal/media"
)

// Code names a kind of failure, for programs.
type Code string

// The codes of an Error.
const (
	BadRequest   Code = "bad_request"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	NotFound     Code = "not_found"
	Conflict     Code = "conflict"
	TooLarge     Code = "too_large"
	Unsupported  Code = "unsupported_media"
	QueueFull    Code = "queue_full"
	// Busy means that the request was not carried out, and may be tried again.
	Busy     Code = "busy"
	Internal Code = "internal"
)

// Error is a refused or failed request. Its JSON is the body of an HTTP error.
type Error struct {
	Message string `json:"error"`
	Code    Code   `json:"code,omitempty"`
	// cause does not leave the process.
	cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an *Error, which wraps the operand of a %w.
func Errorf(code Code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{err.Error(), code, errors.Unwrap(err)}
}

// Is reports whether err is an *Error with the code.
func Is(err error, code Code) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// Explain gives an error its code, which is Internal for an error that it does not know.
func Explain(err error) *Error {
	explained := &Error{Message: err.Error(), Code: Internal}
	if coded, ok := errors.AsType[*Error](err); ok {
		explained.Code = coded.Code
	} else if refused, ok := errors.AsType[*media.Error](err); ok && refused.TooLarge {
		explained.Code = TooLarge
	} else if ok {
		explained.Code = Unsupported
	} else if _, ok := errors.AsType[*OwnedError](err); ok {
		explained.Code = Conflict
	}
	return explained
}

// OwnedError says that another process owns a session.
type OwnedError struct {
	ID    string
	Owner Kind
	PID   int
}

func (e *OwnedError) Error() string {
	where := map[Kind]string{
		Terminal: "open in another terminal", Companion: "running in `agent companion`", Headless: "running in `agent send`",
		BackgroundTerminal: "running in the background of another terminal", Editor: "open in an editor",
	}[e.Owner]
	return fmt.Sprintf("session %s is %s (process %d)", e.ID, where, e.PID)
}

// ErrOrphaned means that a message is still queued, and its session has no owner to run it.
var ErrOrphaned = errors.New("the session's owner left before it ran the message")
