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
		b := builder{model: r.Name, images: r.Images, load: r.history.file}
		b.build(r.history.opening(), r.history.events)
		req, files := r.baseRequest(), b.files
		req.Messages = b.messages
		size := max(r.history.counted(), textTokens(req)+len(files)*tokensPerFile)
		if !madeRoom && !overflowed && size > r.compactionSize() {
			madeRoom = true
			if err := r.makeRoom(ctx); err != nil {
				return model.Reply{}, err
			}
			if err := r.hooksBeforeRequest(ctx); err != nil {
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
			if err := r.commit(refusal); err != nil {
				return reply, err
			}
		default:
			return reply, err
		}
	}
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

const (
	// The wait starts at firstWait and doubles, up to longestBackoff times firstWait. Over maxAttempts the
	// waits add up to 75 s, which outlasts an outage of a minute.
	maxAttempts    = 10
	firstWait      = 500 * time.Millisecond
	longestBackoff = 30
	// maxCostlyAttempts limits the attempts that streamed part of a reply, which
	// is billed, or that ran into the stream timeout.
	maxCostlyAttempts = 4
	// If a server asks for a wait longer than longestWait, the run fails instead of waiting.
	longestWait = 2 * time.Minute
)

// stream sends a request and retries it after each transient failure, telling the user of every wait. If
// shown is set, the session's readers see the reply as it arrives.
func (r *run) stream(ctx context.Context, req model.Request, shown bool) (model.Reply, error) {
	first := cmp.Or(r.RetryWait, firstWait)
	costly := 0
	for attempt := 1; ; attempt++ {
		r.spending.stopIfUsedUp()
		if err := ctx.Err(); err != nil {
			return model.Reply{}, err
		}
		if shown {
			r.Session.StartReply(r.Name)
		}
		wrote, streamed := false, 0
		reply, err := r.Model.Stream(ctx, req, func(delta transcript.Delta) {
			wrote, streamed = true, streamed+len(delta.Text)+len(delta.Reasoning)
			if shown {
				r.Session.Stream(delta)
			}
		})
		failure, known := errors.AsType[*model.Error](err)
		if err == nil || wrote || known && failure.Costly {
			r.charge(req, reply, streamed)
		}
		if !known || failure.Fault != model.Transient {
			return reply, err
		}
		left := maxAttempts - attempt
		if wrote || failure.Costly {
			costly++
			left = min(left, maxCostlyAttempts-costly)
		}
		wait := max(failure.RetryAfter, first*time.Duration(min(1<<(attempt-1), longestBackoff)))
		switch {
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case left == 0:
			return reply, fmt.Errorf("%w (tried %d times)", err, attempt)
		case wait > longestWait:
			return reply, fmt.Errorf("%w (the server asks for a wait of %s)", err, wait.Round(time.Second))
		}
		if err := r.notify("%v. Trying again in %s (%d of %d).", err, wait.Round(time.Millisecond), attempt+1, attempt+left); err != nil {
			return reply, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}
