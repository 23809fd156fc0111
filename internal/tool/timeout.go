package tool

import (
	"sync"
	"time"
)

// Countdown is the timeout of a command or a call. It stands still while that waits for the user.
type Countdown struct {
	mu sync.Mutex
	// timer is nil if there is no timeout, or once the countdown has been stopped.
	timer    *time.Timer
	deadline time.Time
	// pauses counts the calls of Pause that have not been resumed, and left is the time that remained at the first.
	pauses int
	left   time.Duration
}

// StartCountdown calls expire after timeout, or never if that is zero. The caller must call Stop.
func StartCountdown(timeout time.Duration, expire func()) *Countdown {
	c := &Countdown{deadline: time.Now().Add(timeout)}
	if timeout > 0 {
		c.timer = time.AfterFunc(timeout, expire)
	}
	return c
}

// Stop ends the countdown for good.
func (c *Countdown) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}

// Pause makes the countdown stand still until Resume has been called as often.
func (c *Countdown) Pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 && c.timer != nil {
		c.timer.Stop()
		c.left = time.Until(c.deadline)
	}
}

// Resume undoes one Pause.
func (c *Countdown) Resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses--
	if c.pauses == 0 && c.timer != nil {
		c.deadline = time.Now().Add(c.left)
		c.timer.Reset(c.left)
	}
}
