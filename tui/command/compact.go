package command

import (
	"context"
	"time"

	"agent/internal/session"
)

// Compaction runs /compact, one at a time.
type Compaction struct {
	*Env
	// Began is when the compaction in progress began.
	Began  time.Time
	cancel context.CancelFunc // nil unless one is in progress
}

// Running reports whether a compaction is in progress.
func (c *Compaction) Running() bool { return c.cancel != nil }

// Cancel cancels the compaction in progress, if there is one.
func (c *Compaction) Cancel() {
	if c.Running() {
		c.cancel()
	}
}

func (c *Compaction) start() {
	if c.Running() {
		return
	}
	ctx, cancel := context.WithCancel(c.Scope.Context)
	c.Began, c.cancel = time.Now(), cancel
	c.Scope.Async(func(context.Context) func() {
		err := session.Do(ctx, c.Session, session.Compact{})
		return func() {
			defer cancel()
			c.cancel = nil
			// Esc stops the session before it calls Cancel, so ctx is checked on the loop, after both.
			if err != nil && ctx.Err() != nil {
				c.Notices.Info("Compaction cancelled; the conversation is as it was.")
			} else if c.Notices.Report(err) {
				c.Notices.Info("Compacted.")
			}
		}
	})
}
