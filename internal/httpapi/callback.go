package httpapi

import (
	"encoding/json"
	"mime"
	"net/http"
	"strings"

	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
)

// CallbackAnswer reads the answer to an external question: the JSON body, or
// else an object of the query's and the form's fields.
func CallbackAnswer(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		return nil, session.Errorf(session.BadRequest, "a callback is a GET or a POST")
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" {
		answer := json.RawMessage("{}")
		err := decodeBody(r, question.MaxAnswerBytes, &answer)
		return answer, err
	}
	r.Body = http.MaxBytesReader(w, r.Body, question.MaxAnswerBytes)
	if err := r.ParseForm(); err != nil {
		return nil, session.Errorf(session.BadRequest, "the callback's fields cannot be read: %v", err)
	}
	fields := map[string]any{}
	for name, values := range r.Form {
		fields[name] = values
		if len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return transcript.JSON(fields)
}

// FromPerson reports whether a browser was sent to a callback, and wants a page.
func FromPerson(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }
