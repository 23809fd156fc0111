package httpapi

import (
	"net/http"

	"agent/internal/session"
)

// DeliveriesTo returns all that a sandboxed command can ask of the agent: the socket's route for a delivery, to one session.
func DeliveriesTo(s session.Session) http.Handler {
	route := releasedRoutes[session.Name(session.Deliver{})]
	return Handler(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != route.method || r.URL.EscapedPath() != SessionPath(route.path, s.ID()) {
			return session.Errorf(session.Forbidden, "a command in the sandbox can only deliver to its own session, %s", s.ID())
		}
		delivery, err := route.decode(r, session.Deliver{})
		if err != nil {
			return err
		}
		receipt, err := s.Handle(r.Context(), delivery)
		return Reply(w, r, receipt, err)
	})
}
