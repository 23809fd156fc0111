package host

import (
	"context"
	"net/http"

	"agent/internal/harness"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Note commits a note to a visitor's session, wherever that is owned, and starts no run.
// If the owner leaves in the middle of the call, the note may be recorded twice.
func (h *Host) Note(ctx context.Context, id string, note wire.Note) error {
	return h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.hears(transcript.FromVisitor); err != nil {
			return err
		}
		return s.appendNote(note)
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/peer/sessions/"+id+"/notes", note, nil)
	})
}

// appendNote is called with s.mu held.
func (s *Session) appendNote(note wire.Note) error {
	if note.Sent != "" {
		_, started, err := store.Last[transcript.User](s.journal)
		if err != nil {
			return err
		}
		_, ended, err := store.Last[transcript.Result](s.journal)
		if err != nil {
			return err
		}
		note.ForModel = harness.SentNote(note.Sent, started > ended)
	}
	_, err := s.journal.Append(transcript.Notice{Text: note.Text, ForModel: note.ForModel})
	return err
}
