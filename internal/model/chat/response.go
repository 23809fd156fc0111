package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/option"
)

const maxRefusalSize = 64 << 10

// refusal is what a server sent in place of a reply, or in the middle of one.
type refusal struct {
	// status is 0 for an error inside a stream that gives none.
	status  int
	header  http.Header
	message string
	// code is the server's own name for the error.
	code string
	// page says that the body was HTML, which is never shown.
	page bool
}

func (r *refusal) Error() string { return r.message }

// requireStream is the middleware that lets an event stream through, and turns
// any other response into a refusal.
func requireStream(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(r)
	if err != nil {
		return nil, err
	}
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
		Code            json.RawMessage
		// Metadata holds, at OpenRouter, the error of the provider behind it.
		Metadata struct{ Raw string }
	}
	// Google puts the object in an array. A part that does not fit stays empty.
	_ = json.Unmarshal(bytes.Trim(body, "[]"), &outer)
	_ = json.Unmarshal(outer.Error, &inner)
	message := cmp.Or(textOf(inner.Message), textOf(outer.Error), textOf(outer.Message), textOf(outer.Detail))
	r = &refusal{message: cmp.Or(message, string(body)), code: cmp.Or(textOf(inner.Code), textOf(outer.Code))}
	if inner.Metadata.Raw != "" {
		r.message += ": " + inner.Metadata.Raw
	}
	if status, _ := strconv.Atoi(r.code); status >= 400 && status < 600 {
		r.status = status
	}
	return r, message != ""
}

// retryAfter reads the wait in milliseconds, in seconds or as a date.
func (r *refusal) retryAfter() time.Duration {
	value := r.header.Get("Retry-After")
	for _, text := range []string{r.header.Get("Retry-After-Ms") + "ms", value + "s"} {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, 0)
		}
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
