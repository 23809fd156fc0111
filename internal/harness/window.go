package harness

import (
	"cmp"
	"context"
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
