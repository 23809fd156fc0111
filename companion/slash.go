package companion

import (
	"net/http"

	"agent/internal/session"
)

// listSlashCommands lists the commands of the session in the query, or else those of a new session.
func (s *Server) listSlashCommands(r *http.Request) (any, error) {
	found, err := session.Call(r.Context(), s.options.Host.Session(r.URL.Query().Get("session")), session.ReadSlashCommands{})
	return append([]session.SlashCommand{}, found.List...), err
}
