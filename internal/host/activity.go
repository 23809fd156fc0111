package host

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Activity is what has last happened in a session. It is read from the journal,
// so a view that was not watching at the time can still tell.
type Activity struct {
	// Ended is how the last run ended.
	Ended transcript.Status `json:"ended"`
	// LastResult and LastDelivery are sequence numbers, and zero if there is no such record.
	LastResult   uint64 `json:"last_result"`
	LastDelivery uint64 `json:"last_delivery"`
}

// Activity returns a session's latest activity.
func (h *Host) Activity(ctx context.Context, id string) (Activity, error) {
	return excerpt(ctx, h, id, "/peer/sessions/"+id+"/activity", func(journal *store.Session) (Activity, error) {
		result, resultSeq, resultErr := store.Last[transcript.Result](journal)
		_, deliverySeq, deliveryErr := store.Last[transcript.Delivery](journal)
		return Activity{result.Status, resultSeq, deliverySeq}, errors.Join(resultErr, deliveryErr)
	})
}

// Paused returns the IDs of the queued messages that will not run until they are
// resumed. They stay paused while a later message runs.
func (h *Host) Paused(ctx context.Context, id string) (paused []string, err error) {
	err = h.route(ctx, id, func(s *Session) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		queued, err := s.journal.QueueIDs()
		paused = slices.DeleteFunc(queued, func(messageID string) bool { return s.ready[messageID] })
		return err
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodGet, "/peer/sessions/"+id+"/paused", nil, &paused)
	})
	return paused, err
}
