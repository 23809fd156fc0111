package companion

import (
	"context"
	"net/http"

	"agent/internal/transcript"
	"agent/internal/wire"
)

func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	if err := s.options.Host.Visible(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	switch r.URL.Query().Get("view") {
	case "":
		return s.records(w, r)
	case "entries":
		return s.entries(w, r)
	default:
		return wire.Errorf(wire.BadRequest, `view must be "entries" or absent`)
	}
}

// records streams the events themselves. A delta carries the ID of the record
// before it, so a client that reconnects gets the reply so far again.
func (s *Server) records(w http.ResponseWriter, r *http.Request) error {
	last, err := wire.LastEventID(r)
	if err != nil {
		return err
	}
	wire.Stream(w, r, func(ctx context.Context, send wire.Send) {
		// The stream's end is all that the client can be told; it reconnects to learn why.
		_ = s.options.Host.Follow(ctx, r.PathValue("id"), last, func(e transcript.Event) error {
			last = max(last, e.Seq)
			return send(last, e.Body.Type(), e)
		})
	})
	return nil
}
