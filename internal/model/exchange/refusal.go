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

const maxRefusalSize = 64 << 10

// refusal is what a server sent in place of a reply, or in the middle of one.
type refusal struct {
	// status is 0 for an error inside a stream that gives none.
	status  int
	header  http.Header
	message string
	// body is all that the server sent.
	body string
	// code holds the server's own names for the error.
	code string
	// details are Google's, and say which quota ran out and for how long.
	details []struct {
		Reason, RetryDelay string
		Violations         []struct{ QuotaID string }
	}
	// page says that the body was HTML, which is never shown.
	page bool
}

func (r *refusal) Error() string { return r.message }

// requireStream lets an event stream through, and turns any other response,
// a redirect too, into a refusal.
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
	data, err := io.ReadAll(io.LimitReader(body, maxRefusalSize))
	if err != nil && res.StatusCode == http.StatusOK {
		return nil, err
	}
	refused, isError := parseRefusal(data)
	if refused.header = res.Header; res.StatusCode != http.StatusOK || !isError {
		refused.status = res.StatusCode
	}
	return nil, refused
}

// isStream goes by the first bytes when the type says otherwise, since small
// servers and proxies get the type wrong.
func isStream(header http.Header, body *bufio.Reader) bool {
	if strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		return true
	}
	start, _ := body.Peek(len("event:"))
	field, _, found := bytes.Cut(bytes.TrimSpace(start), []byte(":"))
	return found && (len(field) == 0 || string(field) == "data" || string(field) == "event")
}

// Refusal is the error that an event of a stream holds.
func Refusal(event []byte) error {
	refused, _ := parseRefusal(event)
	return refused
}

// parseRefusal finds the message in any of the usual shapes of an error, or
// else takes the whole body for it. isError says that the body had such a shape.
func parseRefusal(body []byte) (r *refusal, isError bool) {
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return &refusal{page: true}, false
	}
	var outer, inner struct {
		Error           json.RawMessage
		Message, Detail json.RawMessage
		Code, Type      json.RawMessage
		Details         json.RawMessage
		// Metadata holds, at OpenRouter, the error of the provider behind it.
		Metadata struct{ Raw string }
	}
	// Google puts the object in an array. A part that does not fit stays empty.
	_ = json.Unmarshal(bytes.Trim(body, "[]"), &outer)
	_ = json.Unmarshal(outer.Error, &inner)
	message := cmp.Or(TextOf(inner.Message), TextOf(outer.Error), TextOf(outer.Message), TextOf(outer.Detail))
	code := cmp.Or(TextOf(inner.Code), TextOf(outer.Code))
	r = &refusal{message: cmp.Or(message, string(body)), body: string(body), code: code + " " + TextOf(inner.Type)}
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
