package host

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// Deliver commits a script's parcel to builtin.web. A parcel whose key has been
// used gets the first one's delivery.
func (h *Host) Deliver(ctx context.Context, id string, parcel wire.Parcel) (transcript.Event, error) {
	var receipt transcript.Event
	if err := CheckContent(parcel.Text, parcel.Key, parcel.Files, media.Delivery); err != nil {
		return receipt, err
	}
	if parcel.Key == "" {
		parcel.Key = transcript.NewID() // so that forwarding it again is safe
	}
	err := h.route(ctx, id, func(s *Session) (err error) {
		receipt, err = s.deliver(ctx, parcel)
		return err
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/peer/sessions/"+id+"/deliveries", parcel, &receipt)
	})
	return receipt, err
}

func (s *Session) deliver(ctx context.Context, parcel wire.Parcel) (transcript.Event, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return transcript.Event{}, errClosing
	case s.Info().Trashed:
		return transcript.Event{}, inTrash(s.ID())
	case s.isOutside():
		return transcript.Event{}, s.hears(transcript.FromScript)
	}
	first, err := s.journal.ByKey(parcel.Key)
	if err != nil {
		return first, err
	}
	if first.Seq != 0 {
		if d, ok := first.Body.(transcript.Delivery); !ok || !sameContent(d.Text, d.Files, s.journal.Conceal(parcel.Text), parcel.Files) {
			return transcript.Event{}, keyReused(parcel.Key)
		}
		return first, nil
	}
	_, err = channel.Web(s.journal).Send(ctx, channel.Message{
		Request: channel.Request{Text: parcel.Text, Destination: s.ID()},
		Files:   parcel.Files, Key: parcel.Key,
		Origin: transcript.Origin{Kind: transcript.ByScript, Session: s.ID()},
	})
	if err != nil {
		return transcript.Event{}, err
	}
	return s.journal.ByKey(parcel.Key)
}

// Asset returns one of a session's media files. The earlier contents of edited
// files are not among them, and a trashed session has none.
func (h *Host) Asset(ctx context.Context, id, fileID string) (media.File, error) {
	var file media.File
	err := h.route(ctx, id, func(s *Session) (err error) {
		if s.Info().Trashed {
			return inTrash(id)
		}
		file, err = s.journal.File(fileID)
		if err == nil && !slices.Contains(media.Delivery.Types, file.Type) && !slices.Contains(media.Model.Types, file.Type) {
			err = fmt.Errorf("file %q %w", fileID, store.ErrNotFound)
		}
		return err
	}, func(owner wire.Client) error {
		response, err := owner.Get(ctx, "/api/sessions/"+id+"/assets/"+url.PathEscape(fileID))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
		file = media.File{Name: disposition["filename"], Type: response.Header.Get("Content-Type")}
		if file.Data, err = io.ReadAll(response.Body); err != nil {
			return fmt.Errorf("%w: %w", wire.ErrUnreachable, err)
		}
		return nil
	})
	return file, err
}
