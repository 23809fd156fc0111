package companion

import (
	"context"
	"net/http"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
)

const trashPoll = 500 * time.Millisecond

func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	target := s.session(r)
	if err := session.Do(r.Context(), target, session.CheckVisible{}); err != nil {
		if session.Is(session.Do(r.Context(), target, session.Describe{}), session.NotFound) {
			return session.Errorf(session.NotFound, "session %.80q was not found: it has been deleted, or never existed", target.ID())
		}
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		defer crash.Guard()
		// The stream ends once the session is in the trash. That takes polling, since any
		// process can trash a session, and doing so need not leave a record.
		httpapi.Every(ctx, trashPoll, func() {
			if info, _ := session.Call(ctx, target, session.Describe{}); info.Trashed {
				cancel()
			}
		})
	})
	defer watching.Wait()
	defer cancel()
	switch r.URL.Query().Get("view") {
	case "":
		return s.records(w, r.WithContext(ctx))
	case "entries":
		return s.entries(w, r.WithContext(ctx))
	default:
		return session.Errorf(session.BadRequest, `view must be "entries" or absent`)
	}
}

// records streams the events themselves. A delta carries the ID of the record
// before it, so a client that reconnects gets the reply so far again.
func (s *Server) records(w http.ResponseWriter, r *http.Request) error {
	last, err := httpapi.LastEventID(r)
	if err != nil {
		return err
	}
	httpapi.Stream(w, r, func(ctx context.Context, send httpapi.Send) {
		// The stream's end is all that the client can be told; it reconnects to learn why.
		_ = s.session(r).Follow(ctx, last, func(e transcript.Event) error {
			last = max(last, e.Seq)
			return send(last, e.Body.Type(), e)
		})
	})
	return nil
}
