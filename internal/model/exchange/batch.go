package exchange

import (
	"io"
	"time"
)

const (
	// batchInterval is shorter than a frame on the screen, so the pause cannot be seen.
	batchInterval = 25 * time.Millisecond
	// batchAfter is how many waits for the server come before the first pause, so that a short reply, such
	// as a tool call, is never delayed.
	batchAfter = 100
	// shortestWait is the least time that counts as a wait. A read of buffered bytes takes less.
	shortestWait = 100 * time.Microsecond
)

// batchedBody pauses between the reads of a fast stream so that each read gets several events, because
// waking up for an event costs more CPU than handling it. It pauses only after a read that had to wait for
// the server, so it never falls behind.
type batchedBody struct {
	io.ReadCloser
	waits int
	due   time.Time
}

func (b *batchedBody) Read(p []byte) (int, error) {
	time.Sleep(time.Until(b.due))
	began := time.Now()
	n, err := b.ReadCloser.Read(p)
	if time.Since(began) > shortestWait {
		b.waits++
		if b.waits > batchAfter {
			b.due = began.Add(batchInterval)
		}
	}
	return n, err
}
