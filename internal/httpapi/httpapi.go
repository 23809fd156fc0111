// Package httpapi carries the session contract over HTTP, and holds the plumbing
// that all of the product's listeners share.
//
// A successful answer is {"data": ...}, and a failure is the JSON of a session.Error.
// commands.go maps commands to routes, for the server and for the socket's client
// (package wire) alike. The other files serve event streams, the callbacks of external
// questions, and the listeners themselves. Nothing here checks a token: the caller
// authenticates a request, and says which capabilities it has.
package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"agent/internal/media"
	"agent/internal/session"
)

var statuses = map[session.Code]int{
	session.BadRequest:   http.StatusBadRequest,
	session.Unauthorized: http.StatusUnauthorized,
	session.Forbidden:    http.StatusForbidden,
	session.NotFound:     http.StatusNotFound,
	session.Conflict:     http.StatusConflict,
	session.TooLarge:     http.StatusRequestEntityTooLarge,
	session.Unsupported:  http.StatusUnsupportedMediaType,
	session.QueueFull:    http.StatusTooManyRequests,
	session.Busy:         http.StatusServiceUnavailable,
	session.Internal:     http.StatusInternalServerError,
}

// Status is the HTTP status that reports an error.
func Status(err error) int { return statuses[session.Explain(err).Code] }

// Handler is a route that fails by returning an error, before it has written anything.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		WriteJSON(w, Status(err), session.Explain(err))
	}
}

// Route is a route whose JSON body, of at most limit bytes, is an In. It answers with what do returns.
func Route[In any](limit int64, do func(r *http.Request, body In) (any, error)) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body In
		if err := decodeBody(r, limit, &body); err != nil {
			return err
		}
		data, err := do(r, body)
		return Reply(w, r, data, err)
	}
}

// Success is the envelope of a successful answer.
type Success struct {
	Data any `json:"data"`
}

// Reply ends a Handler. It returns err if there is one. Otherwise it sends data: a file or a
// stream as its bytes, and anything else in an envelope.
func Reply(w http.ResponseWriter, r *http.Request, data any, err error) error {
	if err != nil {
		return err
	}
	switch data := data.(type) {
	case media.File:
		w.Header().Set("Content-Type", data.Type)
		// If a browser ever shows the file in spite of its disposition, the file runs nothing and loads nothing.
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": data.Name}))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data.Data))
	case io.ReadCloser:
		defer data.Close()
		if _, err := io.Copy(w, data); err != nil {
			panic(http.ErrAbortHandler) // part of a backup must not look like the whole
		}
	default:
		WriteJSON(w, http.StatusOK, Success{data})
	}
	return nil
}

// WriteJSON sends a Success or a *session.Error.
func WriteJSON(w http.ResponseWriter, status int, envelope any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(envelope) // the client has gone, and there is nobody to tell
}

// decodeBody reads a request's JSON body of at most limit bytes. An empty body is `{}`.
func decodeBody(r *http.Request, limit int64, body any) error {
	tooLarge := session.Errorf(session.TooLarge, "the request is larger than %d bytes", limit)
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
		return session.Errorf(session.BadRequest, "the request's body is not the JSON that this route takes: %v", err)
	}
	return nil
}
