package harness

import (
	"context"
	"errors"

	"agent/internal/model"
)

// ErrSuspended is Run's error once Turn.Leaving has ended. Every call of the run has its result by then, so
// the run can go on in any process, as a Turn with Resumed set. It must not be concluded.
var ErrSuspended = errors.New("the run is suspended")

// nextReplyUnlessLeaving is nextReply, except that the main agent gives up the request when its process is leaving.
// A subagent's work is a call of the main agent, and so goes on to its end.
func (r *run) nextReplyUnlessLeaving(ctx context.Context) (model.Reply, error) {
	if r.parent != nil || r.Leaving == nil {
		return r.nextReply(ctx)
	}
	request, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.Leaving, cancel)()
	if r.Leaving.Err() == nil {
		reply, err := r.nextReply(request)
		if err == nil || r.Leaving.Err() == nil {
			return reply, err
		}
	}
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	return model.Reply{}, ErrSuspended
}
