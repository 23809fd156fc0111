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
	// The waits double from firstWait up to longestBackoff times as much. Those
	// between maxAttempts add up to 75 s, which rides out a minute's outage.
	maxAttempts    = 10
	firstWait      = 500 * time.Millisecond
	longestBackoff = 30
	// maxCostlyAttempts bounds those that wrote part of a reply, which is paid for,
	// or that waited out the whole stream timeout.
	maxCostlyAttempts = 4
	// A server that asks for a longer wait than this is reported instead.
	longestWait = 2 * time.Minute
)

// stream sends a request, again after each transient failure, and tells the user
// of every wait. With shown, the session's readers see the reply as it comes.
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
