package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agent/internal/model"
	"agent/internal/transcript"
)

// A conversation is compacted when it reaches either of two percentages: one of the context window, and
// one of the size above which the provider charges a higher price.
const (
	compactAtWindow = 80
	compactAtTier   = 90
)

// If new results would take a request past compactAtWindow, they are cut until it takes cutToWindow,
// but never to less than minForResults. All three are percentages of the context window.
const (
	cutToWindow   = 70
	minForResults = 10
)

const raiseWindow = "Raise its context length (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama.cpp)"

// measureWindow updates r.window, since a local server may reload its model with another size at any time.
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

// makeRoom shortens a request that nearly fills the context window. It compacts what the model has seen
// and then, if necessary, cuts what it has not. A failed compaction is only a notice, since the request
// may still fit, and is not tried again in this run.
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
	_, err := r.cut(unseen, max(r.window*cutToWindow/100-others, r.window*minForResults/100))
	return err
}

// shrink shortens a request of size tokens that the server has refused as too long. It compacts if
// mayCompact is set and there is something to compact. Otherwise it halves the results that the model has
// not seen. Its error says why the request cannot be made shorter.
func (r *run) shrink(ctx context.Context, size int, mayCompact bool) error {
	failure := errors.New("it is still too long, so start a new session")
	if mayCompact {
		failure = r.compactOlder(ctx, size)
		if !errors.Is(failure, errNothingToCompact) {
			return failure
		}
	}
	if unseen := r.unseen(); unseen.tokens() > negligibleTokens {
		if shortened, err := r.cut(unseen, unseen.tokens()/2); shortened || err != nil {
			return err
		}
	}
	for _, e := range r.history.events[firstUnseen(r.history.events):] {
		if r.isPrompt(e) && tokens(e) > max(size/2, textTokens(r.baseRequest())) {
			return fmt.Errorf("the message alone takes about %d tokens: shorten it, or put it in a file and name that", tokens(e))
		}
	}
	return failure
}

// roomAfter returns the tokens left for the reply to a request of size tokens, give or take 10%.
func (r *run) roomAfter(size int) int { return max(r.window-size*11/10, 1) }

// warnOfSmallWindow warns when the instructions and tools alone fill a third of a local server's context window.
func (r *run) warnOfSmallWindow() error {
	if r.ServerWindow == nil || textTokens(r.baseRequest())*3 < r.window {
		return nil
	}
	return r.warn([]error{fmt.Errorf("the server gives %s a window of only %d tokens, over a third of which go to instructions and tools. %s", r.Name, r.window, raiseWindow)})
}

// warnOfTruncation warns when the server seems to have silently dropped part of the request, as Ollama
// does with what exceeds its context window.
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
