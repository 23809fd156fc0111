package exchange

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agent/internal/model"
)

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
	// fault is set by toModelError.
	fault model.Fault
}

func (r *serverError) Error() string { return r.message }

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

// The patterns for error messages are compiled where they are used. Only a failed request needs them, so
// they should not slow down start-up.

// text returns the error's code and message, in lower case.
func (r *serverError) text() string { return strings.ToLower(r.code + " " + r.message) }

// fullText returns all the text in the error's body, in lower case. The name of a rejected field may be
// anywhere in the body.
func (r *serverError) fullText() string {
	return strings.ToLower(strings.Join(stringsIn(r.body), " "))
}

// stringsIn lists the keys and strings of a JSON value, and of JSON inside its
// strings. It skips "input", where a validator repeats part of the request.
func stringsIn(value any) (found []string) {
	switch value := value.(type) {
	case string:
		var inner any
		if json.Unmarshal([]byte(value), &inner) != nil {
			return []string{value}
		}
		return stringsIn(inner)
	case []any:
		for _, element := range value {
			found = append(found, stringsIn(element)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "input" {
				found = append(append(found, key), stringsIn(value[key])...)
			}
		}
	}
	return found
}

func matchesAll(text string, patterns ...string) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(text) })
}

// findNumber tries each pattern, in which # stands for a number. It returns that number from the first
// pattern that matches, or zero.
func findNumber(text string, patterns ...string) int {
	for _, pattern := range patterns {
		pattern = strings.Replace(pattern, "#", `(?P<number>\d{1,3}(?:,\d{3})+\b|\d+)`, 1)
		compiled := regexp.MustCompile(pattern)
		if match := compiled.FindStringSubmatch(text); match != nil {
			number, _ := strconv.Atoi(strings.ReplaceAll(match[compiled.SubexpIndex("number")], ",", ""))
			return number
		}
	}
	return 0
}
