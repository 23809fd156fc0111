package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agent/internal/model"
	"agent/internal/transcript"
)

// nextReply gets the model's next reply. It shortens a request that is too
// long, and leaves out files that the server refuses.
func (r *run) nextReply(ctx context.Context) (model.Reply, error) {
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
		reply, err := r.stream(ctx, req, r.parent == nil) // Only the main agent's reply is streamed to readers.
		switch fault := faultOf(err); {
		case err == nil:
			return reply, r.warnOfTruncation(req, reply.Usage)
		case fault == model.Overflow:
			if failure := r.shrink(ctx, min(size, r.window), !overflowed); failure != nil {
				return reply, fmt.Errorf("%w; %w", err, failure)
			}
			overflowed = true
		case fault == model.BadMedia && len(files) > 0:
			refusal := transcript.MediaRefused{Model: r.Name, Files: r.likelyRefused(files), Reason: err.Error()}
			if _, err := r.append(refusal); err != nil {
				return reply, err
			}
		default:
			return reply, err
		}
	}
}

// request builds the next request, and also returns the IDs of the files in it.
func (r *run) request() (model.Request, []string) {
	b := builder{model: r.Name, images: r.Images, load: r.history.file}
	b.build(r.history.opening(), r.history.events)
	req := r.baseRequest()
	req.Messages = b.messages
	return req, b.files
}

// baseRequest has the system prompt and the tools, but no messages.
func (r *run) baseRequest() model.Request {
	req := model.Request{Session: r.Session.ID() + r.actor, System: r.system}
	for _, t := range r.tools {
		req.Tools = append(req.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	return req
}

// likelyRefused guesses which of a request's files made the server refuse it: those added since the
// model's last reply or, if there are none, all of them.
func (r *run) likelyRefused(files []string) []string {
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
