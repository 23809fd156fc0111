package exchange

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

var errIdleTimeout = errors.New("the server is silent")

// watchdog cancels a request whose server sends nothing for too long. Its timer runs only while we wait
// for the server, so a slow consumer cannot cause a timeout. Any byte resets the timer, including a
// keep-alive comment.
type watchdog struct {
	limit time.Duration
	// end, if set, is the time at which reads return io.EOF even if the server is still sending.
	end    time.Time
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// startWatchdog starts a watchdog, which never fires if limit is 0.
func startWatchdog(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	if limit == 0 {
		limit = math.MaxInt64
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{limit: limit, cancel: cancel, timer: time.AfterFunc(limit, func() { cancel(errIdleTimeout) })}
}

// endAfter ends the stream after the given time.
func (w *watchdog) endAfter(rest time.Duration) { w.end = time.Now().Add(rest) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedBody runs the watchdog's timer during each read.
type watchedBody struct {
	io.ReadCloser
	watchdog *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	wait := b.watchdog.limit
	if !b.watchdog.end.IsZero() {
		wait = min(wait, time.Until(b.watchdog.end))
		if wait <= 0 {
			return 0, io.EOF
		}
	}
	b.watchdog.timer.Reset(wait)
	defer b.watchdog.timer.Stop()
	return b.ReadCloser.Read(p)
}
