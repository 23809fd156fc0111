package exchange

import (
	"io"
	"time"
)

const (
	// gatherTime is less than a frame, so nobody sees the pause.
	gatherTime = 25 * time.Millisecond
	// gatherAfter spares a short reply, such as a tool call, any pause.
	gatherAfter = 100
	// shortestWait is longer than a read takes when its bytes are already there.
	shortestWait = 100 * time.Microsecond
)

// gatheredBody lets the events of a fast stream pile up between reads, since waking
// for an event costs more than handling it. It pauses only after it has had to wait
// for the server, and so never falls behind.
type gatheredBody struct {
	io.ReadCloser
	waits int
	due   time.Time
}

func (b *gatheredBody) Read(p []byte) (int, error) {
	time.Sleep(time.Until(b.due))
	began := time.Now()
	n, err := b.ReadCloser.Read(p)
	if time.Since(began) > shortestWait {
		if b.waits++; b.waits > gatherAfter {
			b.due = began.Add(gatherTime)
		}
	}
	return n, err
}
