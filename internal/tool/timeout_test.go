package tool

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestATimeoutStandsStillWhileTheUserIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Bool
		c := StartCountdown(10*time.Second, func() { expired.Store(true) })
		defer c.Stop()
		after := func(wait time.Duration, want bool) {
			t.Helper()
			time.Sleep(wait)
			if expired.Load() != want {
				t.Fatalf("that it has expired is not %t", want)
			}
		}
		after(4*time.Second, false)
		c.Pause()
		c.Pause()
		c.Resume()
		after(time.Hour, false)
		c.Resume()
		after(5*time.Second, false)
		after(2*time.Second, true)
	})
}
