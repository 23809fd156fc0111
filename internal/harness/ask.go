package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agent/internal/model"
	"agent/internal/transcript"
)

const (
	maxAttempts = 4
	firstWait   = 500 * time.Millisecond
	// A server that asks for a longer wait than this is reported instead.
	longestWait = 2 * time.Minute
	// compactAt is the share of the context window, in percent, that sets off a compaction.
	compactAt = 80
)

// ask gets the model's next reply, doing what can be done about a failure.
func (r *run) ask(ctx context.Context) (model.Reply, error) {
	compacted := false
	for {
		req, files, err := r.request()
		if err != nil {
			return model.Reply{}, err
		}
		size := max(r.history.counted(), textTokens(req))
		if !compacted && !r.compactionFailed && size*100 > r.ContextWindow*compactAt {
			if compacted, err = r.compactEarly(ctx); err != nil {
				return model.Reply{}, err
			}
			continue
		}

		reply, err := r.retrying(ctx, func() (model.Reply, error) {
			if r.parent != nil { // the session streams one reply, the main agent's
				return r.Model.Stream(ctx, req, func(transcript.Delta) {})
			}
			r.Session.StartReply(r.Name)
			return r.Model.Stream(ctx, req, r.Session.Stream)
		})
		switch fault := faultOf(err); {
		case err == nil:
			return reply, r.warnOfTruncation(req, reply.Usage)
		case fault == model.Overflow && !compacted:
			compacted = true
			if failure := r.compact(ctx, min(size, r.ContextWindow), true); failure != nil {
				return reply, fmt.Errorf("%w; %w", err, failure)
			}
		case fault == model.Overflow:
			return reply, fmt.Errorf("%w; it is still too long after compacting, so start a new session", err)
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
func (r *run) request() (model.Request, []string, error) {
	if err := r.history.catchUp(); err != nil {
		return model.Request{}, nil, err
	}
	b := builder{model: r.Name, images: r.Images, load: r.history.file}
	b.build(r.history.summary, r.history.events)
	req := r.bareRequest()
	req.Messages = b.messages
	return req, b.files, nil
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

// retrying repeats a request after a transient failure, and tells the user so.
func (r *run) retrying(ctx context.Context, try func() (model.Reply, error)) (model.Reply, error) {
	for attempt := 1; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return model.Reply{}, err
		}
		reply, err := try()
		var failure *model.Error
		if !errors.As(err, &failure) || failure.Fault != model.Transient {
			return reply, err
		}
		wait := max(failure.RetryAfter, cmp.Or(r.RetryWait, firstWait)<<(attempt-1))
		switch {
		case attempt == maxAttempts:
			return reply, fmt.Errorf("%w (tried %d times)", err, attempt)
		case wait > longestWait:
			return reply, fmt.Errorf("%w (the server asks for a wait of %s)", err, wait.Round(time.Second))
		}
		if err := r.notify("%v. Trying again in %s (%d of %d).", err, wait.Round(time.Millisecond), attempt+1, maxAttempts); err != nil {
			return reply, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func faultOf(err error) model.Fault {
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure.Fault
	}
	return model.Permanent
}

// warnOfTruncation catches a server that silently drops what exceeds its
// context, as Ollama does.
func (r *run) warnOfTruncation(req model.Request, usage transcript.Usage) error {
	const smallestContext = 2000
	sent := textTokens(req)
	if r.warnedOfTruncation || usage.InputTokens < smallestContext || usage.InputTokens > sent*6/10 {
		return nil
	}
	r.warnedOfTruncation = true
	return r.notify("The server read %d tokens of about %d, so it may be cutting the conversation short. "+
		"Raise its context length (OLLAMA_CONTEXT_LENGTH for Ollama), or set context_window in the config.", usage.InputTokens, sent)
}
