package companion

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

const trashPoll = 500 * time.Millisecond

func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	if err := s.options.Host.Visible(r.Context(), r.PathValue("id")); errors.Is(err, store.ErrNotFound) {
		return wire.Errorf(wire.NotFound, "session %.80q was not found: it has been deleted, or never existed", r.PathValue("id"))
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		defer crash.Guard()
		s.awaitTrash(ctx, r.PathValue("id"))
		cancel()
	})
	defer watching.Wait()
	defer cancel()
	switch r.URL.Query().Get("view") {
	case "":
		return s.records(w, r.WithContext(ctx))
	case "entries":
		return s.entries(w, r.WithContext(ctx))
	default:
		return wire.Errorf(wire.BadRequest, `view must be "entries" or absent`)
	}
}

// awaitTrash returns once the session is in the trash, or ctx has ended. Any
// process can trash it, and that need not leave a record.
func (s *Server) awaitTrash(ctx context.Context, id string) {
	for ticks := time.Tick(trashPoll); ; {
		select {
		case <-ticks:
			if info, _ := s.options.Host.Info(id); info.Trashed {
				return
			}
		case <-ctx.Done():
			return
		}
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
