package host

import (
	"context"
	"net/url"
	"time"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// PageDraft returns the unsent message that the companion's page has in a session.
func (h *Host) PageDraft(id string) (store.PageDraft, error) { return h.options.Store.PageDraft(id) }

// PageDraftTime is when that draft was last saved, or zero if there is none.
func (h *Host) PageDraftTime(id string) time.Time { return h.options.Store.PageDraftTime(id) }

// SavePageDraft replaces that draft. A terminal's empty session, which would be
// deleted when the terminal quits, is then kept.
func (h *Host) SavePageDraft(ctx context.Context, id string, draft store.PageDraft) error {
	if len(draft.Text) > MaxPrompt || len(draft.Key) > maxKey || len(draft.Revision) > maxKey {
		return wire.Errorf(wire.TooLarge, "a draft has at most %s of text", media.Size(MaxPrompt))
	}
	if err := h.options.Store.SavePageDraft(id, draft); err != nil || draft.Empty() {
		return err
	}
	info, err := h.options.Store.Info(id)
	if err != nil || !info.Provisional {
		return err
	}
	return h.Update(ctx, id, wire.Change{}) // any update makes a session permanent
}

// Staged returns an upload that has not been sent.
func (h *Host) Staged(id, uploadID string) (media.File, error) {
	return h.options.Store.Staged(id, uploadID)
}

// SentMessage is what a session has admitted under a retry key.
type SentMessage struct {
	Text    string   `json:"text"`
	Uploads []string `json:"uploads"`
}

// Sent returns the message that used a retry key, or nil if none did. It is how
// a sender who got no receipt learns whether the message arrived.
func (h *Host) Sent(ctx context.Context, id, key string) (*SentMessage, error) {
	path := "/api/sessions/" + id + "/messages/" + url.PathEscape(key)
	return excerpt(ctx, h, id, path, func(journal *store.Session) (*SentMessage, error) {
		first, err := journal.ByKey(key)
		switch body := first.Body.(type) {
		case transcript.User:
			return &SentMessage{body.Text, body.Uploads}, err
		case transcript.Queued:
			return &SentMessage{body.Text, body.Uploads}, err
		}
		return nil, err
	})
}
