package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agent/internal/model"
	"agent/internal/transcript"
)

// ask gets the model's next reply, doing what can be done about a failure.
func (r *run) ask(ctx context.Context) (model.Reply, error) {
	madeRoom, overflowed := false, false
	for {
		if err := r.history.catchUp(); err != nil {
			return model.Reply{}, err
		}
		r.measureWindow(ctx)
		if err := r.warnOfSmallWindow(); err != nil {
			return model.Reply{}, err
		}
		req, files := r.request()
		size := max(r.history.counted(), textTokens(req)+len(files)*tokensPerFile)
		if !madeRoom && !overflowed && size > r.compactionSize() {
			madeRoom = true
			if err := r.makeRoom(ctx); err != nil {
				return model.Reply{}, err
			}
			continue
		}

		req.Room = r.roomAfter(size)
		reply, err := r.stream(ctx, req, r.parent == nil) // The session shows one reply, the main agent's.
		switch fault := faultOf(err); {
		case err == nil:
			return reply, r.warnOfTruncation(req, reply.Usage)
		case fault == model.Overflow:
			if failure := r.shrink(ctx, min(size, r.window), !overflowed); failure != nil {
				return reply, fmt.Errorf("%w; %w", err, failure)
			}
			overflowed = true
		case fault == model.BadMedia && len(files) > 0:
			refusal := transcript.MediaRefused{Model: r.Name, Files: r.suspects(files), Reason: err.Error()}
			if _, err := r.append(refusal); err != nil {
				return reply, err
			}
		default:
			return reply, err
		}
	}
}

// request also returns the IDs of the files that it carries.
func (r *run) request() (model.Request, []string) {
	b := builder{model: r.Name, images: r.Images, load: r.history.file}
	b.build(r.history.opening(), r.history.events)
	req := r.bareRequest()
	req.Messages = b.messages
	return req, b.files
}

func (r *run) bareRequest() model.Request {
	req := model.Request{Session: r.Session.ID() + r.actor, System: r.system}
	for _, t := range r.tools {
		req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	return req
}

// suspects returns those of a refused request's files that the model has not
// yet answered to or, if there are none, all of them.
func (r *run) suspects(files []string) []string {
	var fresh []string
	for _, e := range r.history.events {
		if _, answered := e.Body.(transcript.Assistant); answered {
			fresh = nil
		}
		for _, ref := range e.Files() {
			if slices.Contains(files, ref.ID) {
				fresh = append(fresh, ref.ID)
			}
		}
	}
	if len(fresh) == 0 {
		return files
	}
	return fresh
}

func faultOf(err error) model.Fault {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Fault
	}
	return model.Permanent
}
