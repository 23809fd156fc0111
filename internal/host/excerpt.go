package host

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Span returns about so many entries from before a sequence number, or store.End.
func (h *Host) Span(ctx context.Context, id string, before uint64, entries int) (transcript.Span, error) {
	path := fmt.Sprintf("/peer/sessions/%s/span?before=%d&tail=%d", id, before, entries)
	return excerpt(ctx, h, id, path, func(journal *store.Session) (transcript.Span, error) { return journal.Span(before, entries) })
}

// Subagent returns the records so far of a subagent and of those that it started.
func (h *Host) Subagent(ctx context.Context, id, actor string) ([]transcript.Event, error) {
	path := "/peer/sessions/" + id + "/subagents/" + url.PathEscape(actor)
	return excerpt(ctx, h, id, path, func(journal *store.Session) ([]transcript.Event, error) { return journal.Subagent(actor) })
}

// Spending returns what a session had used by one of its records.
func (h *Host) Spending(ctx context.Context, id string, through uint64) (store.Spending, error) {
	path := fmt.Sprintf("/peer/sessions/%s/spending/%d", id, through)
	return excerpt(ctx, h, id, path, func(journal *store.Session) (store.Spending, error) { return journal.Spending(through) })
}

// Deliveries returns a session's deliveries in the order of their commits.
func (h *Host) Deliveries(ctx context.Context, id string) ([]transcript.Delivery, error) {
	return excerpt(ctx, h, id, "/api/sessions/"+id+"/deliveries", func(journal *store.Session) ([]transcript.Delivery, error) {
		deliveries := []transcript.Delivery{}
		events, err := store.All[transcript.Delivery](journal)
		for _, e := range events {
			deliveries = append(deliveries, e.Body.(transcript.Delivery))
		}
		return deliveries, err
	})
}

// Medium is one of a session's media files, and when and how it came.
type Medium struct {
	transcript.File
	Time time.Time `json:"time"`
	// Seq is the record that holds the file.
	Seq uint64 `json:"seq"`
	// Caption is the start of the text that the file was delivered or sent with.
	Caption string `json:"caption,omitempty"`
}

// Media returns all that a session has been given, has read or has delivered, oldest first.
func (h *Host) Media(ctx context.Context, id string) ([]Medium, error) {
	return excerpt(ctx, h, id, "/api/sessions/"+id+"/media", func(journal *store.Session) ([]Medium, error) {
		found := []Medium{}
		events, err := journal.Media()
		for _, e := range events {
			for _, file := range e.Files() {
				found = append(found, Medium{file, e.Time, e.Seq, captionOf(e)})
			}
		}
		return found, err
	})
}

func captionOf(e transcript.Event) string {
	var text string
	switch body := e.Body.(type) {
	case transcript.Delivery:
		text = body.Text
	case transcript.User:
		text = body.Text
	case transcript.Steer:
		text = body.Text
	}
	return transcript.Printable(fmt.Sprintf("%.300s", text))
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
		return owner.Call(ctx, http.MethodGet, path, nil, &found)
	})
	return found, err
}
