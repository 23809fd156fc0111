package companion

import (
	"net/http"

	"agent/companion/render"
	"agent/internal/httpapi"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
)

// callback answers an external question. A site may redirect the user's browser
// here, post a form, or post JSON from a program.
func (s *Server) callback(w http.ResponseWriter, r *http.Request) error {
	answer, err := httpapi.CallbackAnswer(w, r)
	if err == nil {
		err = session.Do(r.Context(), s.session(r), session.Answer{Callback: r.URL.Path, Answer: answer, Source: transcript.FromCallback})
	}
	if !httpapi.FromPerson(r) {
		return httpapi.Reply(w, r, session.None{}, err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err != nil {
		w.WriteHeader(httpapi.Status(err))
		render.Farewell(w, "Not answered", "The agent did not take this answer: "+err.Error()+".")
	} else {
		render.Farewell(w, "Done", "The agent has your answer, and you can close this tab.")
	}
	return nil
}

// OpenQuestion opens the port, which an external question's callback needs, and
// the question's link. It returns lines for the user.
func (s *Server) OpenQuestion(q transcript.Question) ([]string, error) {
	if q.Server != "" { // An MCP server's link has no callback.
		if OpenBrowser(q.URL, s.options.Environ) {
			return []string{"Opened in your browser.", q.URL}, nil
		}
		return []string{"Open this link in a browser:", q.URL}, nil
	}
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
