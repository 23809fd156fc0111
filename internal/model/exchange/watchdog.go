package exchange

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

var errSilent = errors.New("the server is silent")

// watchdog cancels a request whose server stays silent for too long. It runs
// only while we wait for the server, so a slow consumer is never taken for
// silence. A keep-alive comment counts as a sign of life.
type watchdog struct {
	limit time.Duration
	// end, if set, is when the stream is over whatever the server still sends.
	end    time.Time
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// watch starts a watchdog, which never fires if limit is 0.
func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	if limit == 0 {
		limit = math.MaxInt64
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{limit: limit, cancel: cancel, timer: time.AfterFunc(limit, func() { cancel(errSilent) })}
}

// allow gives the stream only this much more time.
func (w *watchdog) allow(rest time.Duration) { w.end = time.Now().Add(rest) }

func (w *watchdog) release() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedBody has the watchdog time each read.
type watchedBody struct {
	io.ReadCloser
	dog *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	wait := b.dog.limit
	if !b.dog.end.IsZero() {
		if wait = min(wait, time.Until(b.dog.end)); wait <= 0 {
			return 0, io.EOF
		}
	}
	b.dog.timer.Reset(wait)
	defer b.dog.timer.Stop()
	return b.ReadCloser.Read(p)
}
