package companion

import (
	"errors"
	"net/http"

	"agent/internal/library"
	"agent/internal/session"
)

// pageLibrary is a library as the page gets it.
type pageLibrary struct {
	library.Library
	// MayFetch says that this client can agree to fetching the library.
	MayFetch bool `json:"may_fetch"`
	// Files is absent until the library has been fetched. It travels as JSON, so that no browser can load it as a
	// script with the page's origin.
	Files map[string][]byte `json:"files,omitempty"`
}

func libraryOf(r *http.Request) (library.Library, error) {
	found, ok := library.Find(r.PathValue("name"))
	if !ok {
		return found, session.Errorf(session.NotFound, "there is no library %.80q", r.PathValue("name"))
	}
	return found, nil
}

// readLibrary never fetches.
func (s *Server) readLibrary(r *http.Request) (any, error) {
	wanted, err := libraryOf(r)
	if err != nil {
		return nil, err
	}
	files, err := library.In(s.options.DataDir).Read(wanted)
	if err != nil && !errors.Is(err, library.ErrMissing) {
		return nil, err
	}
	return pageLibrary{wanted, hasToken(r, s.tokens.owner), files}, nil
}

// fetchLibrary takes the request as the user's agreement. So it needs the owner's token, which a tool cannot get.
func (s *Server) fetchLibrary(r *http.Request) (any, error) {
	wanted, err := libraryOf(r)
	if err != nil {
		return nil, err
	}
	if !hasToken(r, s.tokens.owner) {
		return nil, session.Errorf(session.Forbidden, "this link cannot agree to fetching %s: open the page with Ctrl+O in the terminal", wanted)
	}
	if err := library.In(s.options.DataDir).Fetch(r.Context(), wanted, s.options.Environ); err != nil {
		return nil, session.Errorf(session.Conflict, "%w", err)
	}
	return session.None{}, nil
}
