package tui

import (
	"context"
	"time"

	"agent/tui/styled"
)

// compaction is a /compact in progress.
type compaction struct {
	began  time.Time
	cancel context.CancelFunc
}

func (c *controller) compact() {
	if c.compaction != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.compaction = &compaction{time.Now(), cancel}
	c.spawn(func(context.Context) {
		defer cancel()
		err := c.session.Compact(ctx)
		cancelled := err != nil && ctx.Err() != nil
		c.post(func() {
			if c.compaction = nil; cancelled {
				c.notices.say(styled.Dim, "Compaction cancelled; the conversation is as it was.")
			} else if c.notices.report(err) {
				c.notices.say(styled.Dim, "Compacted.")
			}
		})
	})
}
