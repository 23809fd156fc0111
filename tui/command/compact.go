package command

import (
	"context"
	"fmt"
	"time"

	"agent/internal/session"
)

// Compaction runs /compact, one at a time.
type Compaction struct {
	*Env
	began  time.Time
	cancel context.CancelFunc // nil unless one that /compact started is in progress
}

// Began is when the compaction in progress began, here or on the page. It is zero if there is none.
func (c *Compaction) Began() time.Time {
	if c.cancel != nil {
		return c.began
	}
	return c.Session.CompactingSince()
}

// Running reports whether a compaction is in progress.
func (c *Compaction) Running() bool { return !c.Began().IsZero() }

// Cancel cancels the compaction that /compact started, if it is in progress.
func (c *Compaction) Cancel() {
	if c.cancel != nil {
		c.cancel()
	}
}

func (c *Compaction) start(focus string) error {
	if c.Running() {
		return nil
	}
	if len(focus) > session.MaxFocus { // The host refuses it too, but only after the draft has been cleared.
		return fmt.Errorf("the focus has at most %d bytes: shorten it", session.MaxFocus)
	}
	ctx, cancel := context.WithCancel(c.Scope.Context)
	c.began, c.cancel = time.Now(), cancel
	c.Scope.Async(func(context.Context) func() {
		err := session.Do(ctx, c.Session, session.Compact{Focus: focus})
		return func() {
			defer cancel()
			c.cancel = nil
			// Esc stops the session before it calls Cancel, so ctx is checked on the loop, after both.
			if err != nil && ctx.Err() != nil {
				c.Notices.Info(session.CompactionCancelled)
			} else if c.Notices.Report(err) {
				c.Notices.Info("Compacted.")
			}
		}
	})
	return nil
}
