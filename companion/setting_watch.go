package companion

import (
	"context"
	"net/http"
	"time"

	"agent/internal/crash"
	"agent/internal/httpapi"
	"agent/internal/session"
)

// settingPoll is how often a stream looks for the changes that leave no record: a new
// owner, a compaction that begins or ends, and the mode of an empty session.
const settingPoll = 250 * time.Millisecond

// settingWatch sends a stream the session's setting whenever that may have changed.
type settingWatch struct {
	// stale holds a value when the journal may have a new setting.
	stale chan struct{}
	// stop ends the watch, and waits for it.
	stop func()
}

func (s *Server) watchSetting(ctx context.Context, r *http.Request, send httpapi.Send) *settingWatch {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	w := &settingWatch{stale: make(chan struct{}, 1), stop: func() {
		cancel()
		<-done
	}}
	go func() {
		defer crash.Guard()
		defer close(done)
		w.run(ctx, s, r, send)
	}()
	return w
}

// refresh has the setting read and sent again.
func (w *settingWatch) refresh() {
	select {
	case w.stale <- struct{}{}:
	default:
	}
}

// run does not open an idle session for its poll, so that any process can become the owner.
func (w *settingWatch) run(ctx context.Context, s *Server, r *http.Request, send httpapi.Send) {
	ticker := time.NewTicker(settingPoll)
	defer ticker.Stop()
	var sent settingFrame
	var owner session.Kind
	for {
		changed := false
		select {
		case <-ctx.Done():
			return
		case <-w.stale:
			changed = true
		case <-ticker.C:
		}
		info, err := session.Call(ctx, s.session(r), session.Describe{})
		if err != nil {
			continue // the stream reports a session that is gone
		}
		changed = changed || info.Owner != owner
		if !changed && info.Owner != "" {
			live, err := session.Call(ctx, s.session(r), session.ReadLiveState{})
			changed = err == nil && (live.Mode != sent.Mode || !live.CompactingSince.Equal(sent.CompactingSince))
		}
		if changed {
			sent, owner = s.settingOf(ctx, r, info), info.Owner
			_ = send(0, "setting", sent) // the stream ends if the page has gone
		}
	}
}
