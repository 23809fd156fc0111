// Package wire holds what the listeners and their client share: the envelopes,
// the bodies of requests, the event stream and the Unix socket.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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

var statuses = map[Code]int{
	BadRequest:   http.StatusBadRequest,
	Unauthorized: http.StatusUnauthorized,
	Forbidden:    http.StatusForbidden,
	NotFound:     http.StatusNotFound,
	Conflict:     http.StatusConflict,
	TooLarge:     http.StatusRequestEntityTooLarge,
	Unsupported:  http.StatusUnsupportedMediaType,
	QueueFull:    http.StatusTooManyRequests,
	Busy:         http.StatusServiceUnavailable,
	Internal:     http.StatusInternalServerError,
}

// Error is a refused or failed request, and the envelope that carries it.
type Error struct {
	Message string `json:"error"`
	Code    Code   `json:"code,omitempty"`
	// cause does not leave the process.
	cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Status is the HTTP status of the error's code.
func (e *Error) Status() int { return statuses[e.Code] }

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

type success struct {
	Data any `json:"data"`
}

// Respond sends data in the envelope of a success.
func Respond(w http.ResponseWriter, data any) {
	send(w, http.StatusOK, success{data})
}

// Fail sends the envelope of a failure.
func Fail(w http.ResponseWriter, failure *Error) {
	FailWith(w, failure.Status(), failure)
}

// FailWith is Fail for a listener that has statuses and codes of its own.
func FailWith(w http.ResponseWriter, status int, failure *Error) { send(w, status, failure) }

// Route is a route whose JSON body is an In, and whose answer is data in an
// envelope. If it returns an error, it has written nothing.
func Route[In any](limit int64, do func(r *http.Request, body In) (any, error)) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body In
		if err := Decode(r, limit, &body); err != nil {
			return err
		}
		data, err := do(r, body)
		if err == nil {
			Respond(w, data)
		}
		return err
	}
}

func send(w http.ResponseWriter, status int, envelope any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(envelope) // the client has gone, and there is nobody to tell
}

// Decode reads a request's JSON body of at most limit bytes. An empty body is `{}`.
func Decode(r *http.Request, limit int64, body any) error {
	tooLarge := Errorf(TooLarge, "the request is larger than %d bytes", limit)
	if r.ContentLength > limit {
		return tooLarge
	}
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, limit))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return Errorf(BadRequest, "the request's body is not the JSON that this route takes: %v", err)
	}
	return nil
}
