package companion

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"sync"
	"time"

	"agent/internal/crash"
	"agent/internal/wire"
	"agent/store"
)

// statePatience keeps an owner that is suspended from holding up a listing.
const statePatience = 500 * time.Millisecond

type listedSession struct {
	store.Listing
	// State is that of a session whose owner has answered.
	State string `json:"state,omitempty"`
}

func (s *Server) listSessions(r *http.Request, _ none) (any, error) {
	listings, err := s.options.Host.Listings(r.URL.Query().Has("trash"))
	listed := make([]listedSession, len(listings))
	ctx, cancel := context.WithTimeout(r.Context(), statePatience)
	defer cancel()
	var asking sync.WaitGroup
	for i, listing := range listings {
		if listed[i].Listing = listing; listing.Owner != "" {
			asking.Go(func() {
				defer crash.Guard()
				if span, err := s.options.Host.Span(ctx, listing.ID, store.End, 1); err == nil {
					listed[i].State = state(span.Fold())
				}
			})
		}
	}
	asking.Wait()
	return listed, err
}

func (s *Server) createSession(*http.Request, none) (any, error) {
	info, err := s.options.Host.Add()
	return info.Listing(), err
}

func (s *Server) updateSession(r *http.Request, change wire.Change) (any, error) {
	return none{}, s.options.Host.Update(r.Context(), r.PathValue("id"), change)
}

// purgeSession takes only what is in the trash, so that no one click loses a session.
func (s *Server) purgeSession(r *http.Request, _ none) (any, error) {
	info, err := s.options.Host.Info(r.PathValue("id"))
	switch {
	case err != nil:
		return nil, err
	case !info.Trashed && info.Damage == "":
		return nil, wire.Errorf(wire.Conflict, "move the session to the trash first")
	}
	return none{}, s.options.Host.Purge(r.Context(), info.ID)
}

func (s *Server) media(r *http.Request, _ none) (any, error) {
	return s.options.Host.Media(r.Context(), r.PathValue("id"))
}

func (s *Server) deliveries(r *http.Request, _ none) (any, error) {
	return s.options.Host.Deliveries(r.Context(), r.PathValue("id"))
}

func (s *Server) asset(w http.ResponseWriter, r *http.Request) error {
	file, err := s.options.Host.Asset(r.Context(), r.PathValue("id"), r.PathValue("file"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", file.Type)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Data))
	return nil
}

func (s *Server) snapshot(w http.ResponseWriter, r *http.Request) error {
	snapshot, err := s.options.Host.Snapshot(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if _, err := io.Copy(w, snapshot); err != nil {
		panic(http.ErrAbortHandler) // a part of a backup must not look like the whole
	}
	return nil
}
