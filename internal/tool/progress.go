package tool

import (
	"io"
	"strings"
	"sync"
	"time"

	"agent/internal/crash"
)

const (
	progressBytes    = 4 << 10
	progressInterval = 100 * time.Millisecond
)

// report returns a writer whose last bytes go to show, when they have changed,
// until stop is called. A slow show never holds up the writer.
func report(show func(text string)) (w io.Writer, stop func()) {
	if show == nil {
		return io.Discard, func() {}
	}
	latest, done := &recent{}, make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		defer crash.Guard()
		for shown := ""; ; {
			select {
			case <-done:
				return
			case <-time.After(progressInterval):
			}
			if text := latest.String(); text != shown {
				show(text)
				shown = text
			}
		}
	})
	return latest, func() {
		close(done)
		reporter.Wait()
	}
}

// recent keeps the last progressBytes that were written to it.
type recent struct {
	mu   sync.Mutex
	tail []byte
}

func (r *recent) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh := p[max(0, len(p)-progressBytes):]
	kept := r.tail[max(0, len(r.tail)+len(fresh)-progressBytes):]
	r.tail = append(append(r.tail[:0], kept...), fresh...)
	return len(p), nil
}

// String leaves out the parts of characters at either end.
func (r *recent) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.ToValidUTF8(string(r.tail), "")
}
