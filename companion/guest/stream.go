package guest

import (
	"context"
	"net/http"

	"agent/internal/wire"
	"agent/store"
)

// framesAtOnce bounds what a slow reader of a long transcript holds in memory.
const framesAtOnce = 32

// stream always replays the whole transcript, whatever its Last-Event-ID: since
// it was last here, the browser may have moved to another conversation.
func (d *doors) stream(w http.ResponseWriter, r *http.Request) error {
	route, settings := r.URL.Query().Get("identity"), d.options.Settings
	if !usable(route) {
		return refuse(http.StatusBadRequest, "%v", errIdentity)
	}
	v, err := d.resolve(w, r, route)
	if err != nil {
		return err
	}
	if r.Method == http.MethodHead {
		return nil
	}
	changed, stop, err := d.rooms.watch(v.Conversation(), settings.MaxStreamsPerVisitor, settings.MaxStreamsTotal)
	if err != nil {
		return err
	}
	defer stop()
	wire.StreamEvery(w, r, settings.Keepalive, func(ctx context.Context, send wire.Send) {
		last, open := d.catchUp(v, origin(r), 0, send)
		open = open && send(last, "chat.backlog_done", none{}) == nil
		for open {
			select {
			case <-changed:
				last, open = d.catchUp(v, origin(r), last, send)
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

// catchUp sends the frames after last. The stream stays open only while the visit is in this conversation.
func (d *doors) catchUp(v visit, origin string, last uint64, send wire.Send) (position uint64, open bool) {
	for {
		var current store.Visit
		var frames []store.Frame
		err := d.file.View(func(tx *store.GuestTx) {
			current, _ = tx.Visits().Get(digest(v.token))
			frames = tx.Frames(v.Conversation(), last, framesAtOnce)
		})
		if d.warn(err); err != nil || current.Conversation() != v.Conversation() {
			return last, false
		}
		for _, frame := range frames {
			if last = frame.Position; send(last, frame.Event, shownAt(frame, origin)) != nil {
				return last, false
			}
		}
		if len(frames) < framesAtOnce {
			return last, true
		}
	}
}
