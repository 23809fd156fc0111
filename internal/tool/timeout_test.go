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
		c := startCountdown(10*time.Second, func() { expired.Store(true) })
		defer c.stop()
		after := func(wait time.Duration, want bool) {
			t.Helper()
			time.Sleep(wait)
			if expired.Load() != want {
				t.Fatalf("that it has expired is not %t", want)
			}
		}
		after(4*time.Second, false)
		c.pause()
		c.pause()
		c.resume()
		after(time.Hour, false)
		c.resume()
		after(5*time.Second, false)
		after(2*time.Second, true)
	})
}
