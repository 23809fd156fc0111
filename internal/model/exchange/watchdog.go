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
	limit  time.Duration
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

func (w *watchdog) tighten(limit time.Duration) { w.limit = min(w.limit, limit) }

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
	b.dog.timer.Reset(b.dog.limit)
	defer b.dog.timer.Stop()
	return b.ReadCloser.Read(p)
}
