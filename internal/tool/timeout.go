package tool

import (
	"sync"
	"time"
)

// countdown is a command's timeout. It stands still while the command waits for the user.
type countdown struct {
	mu sync.Mutex
	// timer is nil if there is no timeout, or once the countdown has been stopped.
	timer    *time.Timer
	deadline time.Time
	// pauses counts the calls of pause that have not been resumed, and left is the time that remained at the first.
	pauses int
	left   time.Duration
}

// startCountdown calls expire after timeout, or never if that is zero. The caller must call stop.
func startCountdown(timeout time.Duration, expire func()) *countdown {
	c := &countdown{deadline: time.Now().Add(timeout)}
	if timeout > 0 {
		c.timer = time.AfterFunc(timeout, expire)
	}
	return c
}

func (c *countdown) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}

func (c *countdown) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 && c.timer != nil {
		c.timer.Stop()
		c.left = time.Until(c.deadline)
	}
}

func (c *countdown) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses--
	if c.pauses == 0 && c.timer != nil {
		c.deadline = time.Now().Add(c.left)
		c.timer.Reset(c.left)
	}
}
