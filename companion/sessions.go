package companion

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"time"

	"agent/internal/media"
	"agent/internal/wire"
)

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
	if err == nil {
		serveFile(w, r, file)
	}
	return err
}

func serveFile(w http.ResponseWriter, r *http.Request, file media.File) {
	w.Header().Set("Content-Type", file.Type)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Data))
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
