package exchange

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const maxErrorSize = 64 << 10

// serverError is an error that a server sent instead of a reply, or in the middle of one.
type serverError struct {
	// status is the HTTP status. It is 0 for an error inside a stream that names no status.
	status  int
	header  http.Header
	message string
	// body is all that the server sent.
	body string
	// code holds the server's own names for the error.
	code string
	// details come from Google's APIs, and say which quota ran out and for how long.
	details []struct {
		Reason, RetryDelay string
		Violations         []struct{ QuotaID string }
	}
	// isHTML reports that the body was a web page, which is never shown.
	isHTML bool
}

func (r *serverError) Error() string { return r.message }

// requireStream returns res if it is an event stream. It turns any other response, including a redirect,
// into a *serverError.
func requireStream(res *http.Response) (*http.Response, error) {
	body := bufio.NewReader(res.Body)
	if res.StatusCode == http.StatusOK && isStream(res.Header, body) {
		// The blank line ends a last event that the server left open.
		res.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(body, strings.NewReader("\n\n")), res.Body}
		return res, nil
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxErrorSize))
	if err != nil && res.StatusCode == http.StatusOK {
		return nil, err
	}
	serverErr, isError := parseServerError(data)
	serverErr.header = res.Header
	if res.StatusCode != http.StatusOK || !isError {
		serverErr.status = res.StatusCode
	}
	return nil, serverErr
}

// isStream reports whether a response is an event stream. Small servers and proxies send the wrong
// Content-Type, so it also looks at the first bytes.
func isStream(header http.Header, body *bufio.Reader) bool {
	if strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		return true
	}
	start, _ := body.Peek(len("event:"))
	field, _, found := bytes.Cut(bytes.TrimSpace(start), []byte(":"))
	return found && (len(field) == 0 || string(field) == "data" || string(field) == "event")
}

// EventError parses an error event of a stream.
func EventError(event []byte) error {
	serverErr, _ := parseServerError(event)
	return serverErr
}

// parseServerError looks for the message in each of the usual JSON forms of an error, and reports whether
// it found one. If not, the whole body is used as the message.
func parseServerError(body []byte) (r *serverError, isError bool) {
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return &serverError{isHTML: true}, false
	}
	var outer, inner struct {
		Error           json.RawMessage
		Message, Detail json.RawMessage
		Code, Type      json.RawMessage
		Details         json.RawMessage
		// Metadata is where OpenRouter puts the upstream provider's error.
		Metadata struct{ Raw string }
	}
	// Google wraps the object in an array. A field of an unexpected type is left empty.
	_ = json.Unmarshal(bytes.Trim(body, "[]"), &outer)
	_ = json.Unmarshal(outer.Error, &inner)
	message := cmp.Or(TextOf(inner.Message), TextOf(outer.Error), TextOf(outer.Message), TextOf(outer.Detail))
	code := cmp.Or(TextOf(inner.Code), TextOf(outer.Code))
	r = &serverError{message: cmp.Or(message, string(body)), body: string(body), code: code + " " + TextOf(inner.Type)}
	_ = json.Unmarshal(inner.Details, &r.details)
	for _, detail := range r.details {
		r.code += " " + detail.Reason
		for _, violation := range detail.Violations {
			r.code += " " + violation.QuotaID
		}
	}
	if inner.Metadata.Raw != "" {
		r.message += ": " + inner.Metadata.Raw
	}
	if status, _ := strconv.Atoi(code); status >= 400 && status < 600 {
		r.status = status
	}
	return r, message != ""
}
