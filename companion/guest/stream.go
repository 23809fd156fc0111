package guest

import (
	"context"
	"net/http"

	"agent/internal/httpapi"
	"agent/store"
)

// framesPerRead bounds what a slow reader of a long transcript holds in memory.
const framesPerRead = 32

// stream sends a conversation's frames as server-sent events. It ignores Last-Event-ID and replays the whole
// transcript, since the browser may have moved to another conversation in the meantime.
func (s *server) stream(w http.ResponseWriter, r *http.Request) error {
	route, settings := r.URL.Query().Get("identity"), s.options.Settings
	if !validRouteName(route) {
		return refuse(http.StatusBadRequest, "%v", errIdentity)
	}
	v, err := s.requireVisit(w, r, route)
	if err != nil {
		return err
	}
	if r.Method == http.MethodHead {
		return nil
	}
	changed, stop, err := s.locks.watch(v.Conversation(), settings.MaxStreamsPerVisitor, settings.MaxStreamsTotal)
	if err != nil {
		return err
	}
	defer stop()
	httpapi.StreamEvery(w, r, settings.Keepalive, func(ctx context.Context, send httpapi.Send) {
		last, open := s.sendFrames(v, origin(r), 0, send)
		open = open && send(last, "chat.backlog_done", none{}) == nil
		for open {
			select {
			case <-changed:
				last, open = s.sendFrames(v, origin(r), last, send)
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

// sendFrames sends the frames after position last. open is false if the stream should end: after an error, or
// once the visit has left this conversation.
func (s *server) sendFrames(v visit, origin string, last uint64, send httpapi.Send) (position uint64, open bool) {
	for {
		var current store.Visit
		var frames []store.Frame
		err := s.file.View(func(tx *store.GuestTx) {
			current, _ = tx.Visits().Get(digest(v.token))
			frames = tx.Frames(v.Conversation(), last, framesPerRead)
		})
		s.warn(err)
		if err != nil || current.Conversation() != v.Conversation() {
			return last, false
		}
		for _, frame := range frames {
			last = frame.Position
			if send(last, frame.Event, withOrigin(frame, origin)) != nil {
				return last, false
			}
		}
		if len(frames) < framesPerRead {
			return last, true
		}
	}
}
