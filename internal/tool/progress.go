package tool

import (
	"strings"
	"sync"
	"time"

	"agent/internal/crash"
)

const (
	progressBytes    = 4 << 10
	progressInterval = 100 * time.Millisecond
)

// reportProgress calls show with the latest text whenever that has changed, until stop is called. A slow show
// never delays the command.
func reportProgress(show func(text string), latest func() string) (stop func()) {
	if show == nil {
		return func() {}
	}
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		defer crash.Guard()
		for shown := ""; ; {
			select {
			case <-done:
				return
			case <-time.After(progressInterval):
			}
			if text := latest(); text != shown {
				show(text)
				shown = text
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}

// liveOutput passes a running command's output through a screen to out, and can return the end of that output at
// any time.
type liveOutput struct {
	mu     sync.Mutex
	screen screen
	out    *output
	// tail is the last progressBytes that went to out.
	tail []byte
}

func (l *liveOutput) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep(l.screen.feed(p))
	return len(p), nil
}

func (l *liveOutput) keep(text []byte) {
	_, _ = l.out.Write(text)
	fresh := text[max(0, len(text)-progressBytes):]
	kept := l.tail[max(0, len(l.tail)+len(fresh)-progressBytes):]
	l.tail = append(append(l.tail[:0], kept...), fresh...)
}

// latest returns the last progressBytes of the output so far, without any partial character at either end.
func (l *liveOutput) latest() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.screen.appendUntaken(append([]byte(nil), l.tail...))
	return strings.ToValidUTF8(string(text[max(0, len(text)-progressBytes):]), "")
}

// take returns, for the model, the output since the last call of take. It closes the file in which that was saved.
func (l *liveOutput) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep(l.screen.take())
	out := l.out
	l.out = &output{dir: out.dir, keys: out.keys, finished: out.finished, spent: out.spent + out.saved}
	return out.finish()
}
