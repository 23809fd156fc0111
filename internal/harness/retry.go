package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agent/internal/model"
	"agent/internal/transcript"
)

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
		if err := ctx.Err(); err != nil {
			return model.Reply{}, err
		}
		if shown {
			r.Session.StartReply(r.Name)
		}
		wrote := false
		reply, err := r.Model.Stream(ctx, req, func(delta transcript.Delta) {
			wrote = true
			if shown {
				r.Session.Stream(delta)
			}
		})
		failure, known := errors.AsType[*model.Error](err)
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
