package companion

import (
	"net/http"

	"agent/store"
)

func (s *Server) pageDraft(r *http.Request, _ none) (any, error) {
	return s.options.Host.PageDraft(r.PathValue("id"))
}

type draftRequest struct {
	store.PageDraft
	// Base is the revision that the tab last had from the server.
	Base string `json:"base"`
}

// savePageDraft answers with the new revision. If another tab has changed the
// draft, it saves nothing and answers with that tab's draft, for the caller to merge.
func (s *Server) savePageDraft(r *http.Request, body draftRequest) (any, error) {
	s.savingDraft.Lock()
	defer s.savingDraft.Unlock()
	stored, err := s.options.Host.PageDraft(r.PathValue("id"))
	if err != nil || !stored.Empty() && stored.Revision != body.Base && stored.Revision != body.Revision {
		return stored, err
	}
	return store.PageDraft{Revision: body.Revision}, s.options.Host.SavePageDraft(r.Context(), r.PathValue("id"), body.PageDraft)
}

func (s *Server) stagedUpload(w http.ResponseWriter, r *http.Request) error {
	file, err := s.options.Host.Staged(r.PathValue("id"), r.PathValue("upload"))
	if err == nil {
		serveFile(w, r, file)
	}
	return err
}

func (s *Server) sentMessage(r *http.Request, _ none) (any, error) {
	return s.options.Host.Sent(r.Context(), r.PathValue("id"), r.PathValue("key"))
}
