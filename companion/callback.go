package companion

import (
	"fmt"
	"net/http"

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
	answer, err := wire.CallbackAnswer(w, r)
	if err == nil {
		err = s.options.Host.Answer(r.Context(), r.PathValue("id"),
			wire.Reply{Callback: r.URL.Path, Answer: answer, Source: transcript.FromCallback})
	}
	switch person := wire.FromPerson(r); {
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
