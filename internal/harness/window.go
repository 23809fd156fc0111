package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agent/internal/model"
	"agent/internal/transcript"
)

// A conversation is compacted at these shares, in percent, of the context window
// and of the size above which a request costs more.
const (
	compactAtWindow = 80
	compactAtTier   = 90
)

// Results that would pass compactAtWindow are cut so that the request takes cutToWindow.
// They keep leastForResults, however much else there is. Both are percentages of the window.
const (
	cutToWindow     = 70
	leastForResults = 10
)

const raiseWindow = "Raise its context length (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama.cpp)"

// measureWindow brings r.window up to date. A local server may load its model anew at any time.
func (r *run) measureWindow(ctx context.Context) {
	r.window = r.ContextWindow
	if r.ServerWindow != nil {
		r.window = cmp.Or(r.ServerWindow(ctx), r.window)
	}
}

// compactionSize is the size of a request, in tokens, above which the conversation is compacted.
func (r *run) compactionSize() int {
	size := r.window * compactAtWindow / 100
	if r.Price.Long != nil {
		return min(size, r.Price.LongAbove*compactAtTier/100)
	}
	return size
}

// makeRoom is for a request that nearly fills the window. It compacts what the model has
// seen and then, if need be, cuts what it has not. The request may still fit after a failed
// compaction, so that is only a notice, and is not tried again in this run.
func (r *run) makeRoom(ctx context.Context) error {
	if !r.compactionFailed {
		switch err := r.compactOlder(ctx, r.window); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && !errors.Is(err, errNothingToCompact):
			r.compactionFailed = true
			if err := r.notify("The context is nearly full, and %v.", err); err != nil {
				return err
			}
		}
	}
	if err := r.history.catchUp(); err != nil {
		return err
	}
	size := max(r.history.counted(), r.estimate())
	if size <= r.window*compactAtWindow/100 {
		return nil
	}
	unseen := r.unseen()
	others := size - unseen.tokens()
	_, err := r.cut(unseen, max(r.window*cutToWindow/100-others, r.window*leastForResults/100))
	return err
}

// shrink is for a request of size tokens that the server has called too long, whatever our
// estimate was. It compacts, if it may, or else halves what the model has not seen. An error
// says why the request cannot be made shorter.
func (r *run) shrink(ctx context.Context, size int, mayCompact bool) error {
	failure := errors.New("it is still too long, so start a new session")
	if mayCompact {
		if failure = r.compactOlder(ctx, size); !errors.Is(failure, errNothingToCompact) {
			return failure
		}
	}
	if unseen := r.unseen(); unseen.tokens() > negligible {
		if shortened, err := r.cut(unseen, unseen.tokens()/2); shortened || err != nil {
			return err
		}
	}
	for _, e := range r.history.events[firstUnseen(r.history.events):] {
		if r.isPrompt(e) && tokens(e) > max(size/2, textTokens(r.bareRequest())) {
			return fmt.Errorf("the message alone takes about %d tokens: shorten it, or put it in a file and name that", tokens(e))
		}
	}
	return failure
}

// roomAfter is what the window has left beside a request of about size tokens,
// with a margin for the error of that estimate.
func (r *run) roomAfter(size int) int { return max(r.window-size*11/10, 1) }

// warnOfSmallWindow speaks up when the instructions and tools alone fill a third of a local server's window.
func (r *run) warnOfSmallWindow() error {
	if r.ServerWindow == nil || textTokens(r.bareRequest())*3 < r.window {
		return nil
	}
	return r.warn([]error{fmt.Errorf("the server gives %s a window of only %d tokens, over a third of which go to instructions and tools. %s", r.Name, r.window, raiseWindow)})
}

// warnOfTruncation catches a server that silently drops what exceeds its
// context, as Ollama does.
func (r *run) warnOfTruncation(req model.Request, usage transcript.Usage) error {
	const smallestContext = 2000
	sent := textTokens(req)
	if r.warnedOfTruncation || usage.InputTokens < smallestContext || usage.InputTokens > sent*6/10 {
		return nil
	}
	r.warnedOfTruncation = true
	return r.notify("The server read %d tokens of about %d, so it may be cutting the conversation short. %s, or set context_window in the config.",
		usage.InputTokens, sent, raiseWindow)
}
