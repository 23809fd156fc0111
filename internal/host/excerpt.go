package host

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Subagent returns the records so far of a subagent and of those that it started.
func (h *Host) Subagent(ctx context.Context, id, actor string) ([]transcript.Event, error) {
	return excerpt(ctx, h, id, "subagents/"+url.PathEscape(actor), func(journal *store.Session) ([]transcript.Event, error) {
		return journal.Subagent(actor)
	})
}

// Spending returns what a session had used by one of its records.
func (h *Host) Spending(ctx context.Context, id string, through uint64) (store.Spending, error) {
	return excerpt(ctx, h, id, fmt.Sprint("spending/", through), func(journal *store.Session) (store.Spending, error) {
		return journal.Spending(through)
	})
}

// excerpt reads from a session that is not in the trash, or has its owner do so at path.
func excerpt[T any](ctx context.Context, h *Host, id, path string, read func(*store.Session) (T, error)) (found T, err error) {
	err = h.route(ctx, id, func(s *Session) (err error) {
		if s.Info().Trashed {
			return inTrash(id)
		}
		found, err = read(s.journal)
		return err
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodGet, "/peer/sessions/"+id+"/"+path, nil, &found)
	})
	return found, err
}
