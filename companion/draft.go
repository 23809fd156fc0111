package companion

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"agent/internal/transcript"
	"agent/store"
)

func (s *Server) pageDraft(r *http.Request, _ none) (any, error) {
	s.savingDraft.Lock()
	defer s.savingDraft.Unlock()
	stored, err := s.options.Host.PageDraft(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return s.dropIfSent(r.Context(), r.PathValue("id"), stored)
}

// dropIfSent deletes a stored draft that holds nothing but a message which has been sent.
// A tab that is closed or reloaded just after sending leaves such a draft behind.
func (s *Server) dropIfSent(ctx context.Context, id string, stored store.PageDraft) (store.PageDraft, error) {
	if stored.Empty() || stored.Key == "" {
		return stored, nil
	}
	sent, _ := s.options.Host.Sent(ctx, id, stored.Key) // in doubt, the draft stays
	unsent := func(file transcript.File) bool { return !slices.Contains(sent.Uploads, file.ID) }
	// The stored draft may lack the message's last keystrokes.
	if sent == nil || !strings.HasPrefix(sent.Text, stored.Text) || slices.ContainsFunc(stored.Attachments, unsent) {
		return stored, nil
	}
	return store.PageDraft{}, s.options.Host.SavePageDraft(ctx, id, store.PageDraft{})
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
	if err != nil {
		return nil, err
	}
	if stored.Revision != body.Base && stored.Revision != body.Revision {
		if stored, err = s.dropIfSent(r.Context(), r.PathValue("id"), stored); err != nil || !stored.Empty() {
			return stored, err
		}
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
