package companion

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"agent/companion/render"
	"agent/internal/host"
	"agent/internal/question"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// callbackPrefix starts the path that the host gives an external question.
const callbackPrefix = "/callback/"

// callback answers an external question. A site may redirect the user's browser
// here, post a form, or post JSON from a program.
func (s *Server) callback(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		return wire.Errorf(wire.BadRequest, "a callback is a GET or a POST")
	}
	answer, err := callbackAnswer(w, r)
	if err == nil {
		err = s.options.Host.Answer(r.Context(), r.PathValue("id"),
			wire.Reply{Callback: r.URL.Path, Answer: answer, Source: transcript.FromCallback})
	}
	switch person := strings.Contains(r.Header.Get("Accept"), "text/html"); {
	case person && err == nil:
		farewell(w, http.StatusOK, "Done", "The agent has your answer, and you can close this tab.")
	case person:
		failure := host.Explain(err)
		farewell(w, failure.Status(), "Not answered", "The agent did not take this answer: "+failure.Message+".")
	case err == nil:
		wire.Respond(w, none{})
	default:
		return err
	}
	return nil
}

func farewell(w http.ResponseWriter, status int, heading, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprint(w, render.Farewell(heading, text))
}

// callbackAnswer is the JSON body, or else an object of the query's and the form's fields.
func callbackAnswer(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/json" {
		answer := json.RawMessage("{}")
		err := wire.Decode(r, question.MaxAnswerBytes, &answer)
		return answer, err
	}
	r.Body = http.MaxBytesReader(w, r.Body, question.MaxAnswerBytes)
	if err := r.ParseForm(); err != nil {
		return nil, wire.Errorf(wire.BadRequest, "the callback's fields cannot be read: %v", err)
	}
	fields := map[string]any{}
	for name, values := range r.Form {
		if fields[name] = values; len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return transcript.JSON(fields)
}

// OpenQuestion opens the port, which an external question's callback needs, and
// the question's link. It returns lines for the user.
func (s *Server) OpenQuestion(q transcript.Question) ([]string, error) {
	if err := s.Listen(0); err != nil {
		return nil, err
	}
	origin := "http://" + s.Address()
	link := question.Link(q, origin)
	if OpenBrowser(link, s.options.Environ) {
		return []string{"Opened in your browser.", link}, nil
	}
	return append([]string{"Open this link in a browser:", link}, Tunnel(origin, s.options.Environ)...), nil
}
