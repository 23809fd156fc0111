package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agent/internal/transcript"
	"agent/store"
)

// negligible is a number of tokens that no window is short of.
const negligible = 500

// The leads of a compaction's verbatim part.
const (
	promptLead  = "You are working on this request from the user:\n\n"
	resultsLead = "You have not yet seen what came of your last calls:\n\n"
)

var errNothingToCompact = errors.New("there is nothing to compact")

// Compact replaces the whole of an idle session's window with a summary. If it
// fails, the window is as it was.
func (a *Agent) Compact(ctx context.Context, session *store.Session) error {
	history, err := loadHistory(session)
	if err != nil {
		return err
	}
	if !retellable(history.events) {
		return errNothingToCompact
	}
	r := &run{Agent: a, Turn: Turn{Session: session}, history: history}
	r.measureWindow(ctx)
	return r.compact(ctx, r.window, len(history.events), "")
}

// compactOlder summarises the older part of the window during a run, for a model that takes
// room tokens. The run's prompt and what the model has not seen stay, in place or verbatim.
func (r *run) compactOlder(ctx context.Context, room int) error {
	events := r.history.events
	unseen := firstUnseen(events)
	// share is half of what the conversation may take before it is compacted again.
	share := max((min(room, r.compactionSize())-textTokens(r.bareRequest()))/2, negligible)
	end := recent(events, r.firstToKeep(unseen, share), min(room, r.compactionSize())/5)
	old := events[:end]
	dwarfed := len(r.history.opening())/bytesPerToken+tokens(old...) < negligible && tokens(events[unseen:]...) > share
	if dwarfed || !retellable(old) || !slices.ContainsFunc(old, r.isReplaceable) {
		return errNothingToCompact
	}
	if err := r.notify("Compacting the conversation to make room."); err != nil {
		return err
	}

	prompts := r.summarisedPrompts
	for _, e := range old {
		if r.isPrompt(e) {
			prompts = paragraphs(prompts, e.Body.(transcript.User).Text)
		}
	}
	var verbatim string
	if prompts != "" {
		verbatim = promptLead + clip(prompts, share*bytesPerToken, "[The middle is left out here, and is in the summary.]")
	}
	if results := retellResults(old[min(unseen, end):], share); results != "" {
		verbatim = paragraphs(verbatim, resultsLead+results)
	}
	err := r.compact(ctx, room, end, verbatim)
	if err == nil {
		r.summarisedPrompts = prompts
	}
	return err
}

// isPrompt reports whether e is one of this run's messages from the user.
func (r *run) isPrompt(e transcript.Event) bool {
	_, fromUser := e.Body.(transcript.User)
	return fromUser && e.Seq >= r.Start.Seq
}

// isReplaceable reports whether e is a message that a summary can stand for. This run's prompt is not.
func (r *run) isReplaceable(e transcript.Event) bool {
	switch e.Body.(type) {
	case transcript.Assistant, transcript.User:
		return !r.isPrompt(e)
	}
	return false
}

// firstToKeep returns where the events begin that must stay in the window. That is at
// unseen, unless what lies between there and the run's next prompt would take over limit
// tokens even after a cut, as a huge call does, or a huge message of an earlier run.
func (r *run) firstToKeep(unseen, limit int) int {
	events, end := r.history.events, unseen
	for end < len(events) && !r.isPrompt(events[end]) {
		end++
	}
	between := cuttableIn(events[unseen:end])
	if tokens(events[unseen:end]...)-between.tokens()+between.bytes(leastCutBytes)/bytesPerToken > limit {
		return end
	}
	return unseen
}

// recent returns where the newest events that fit in budget begin, at latest at first.
// It goes back by whole messages, so that no call is parted from its result.
func recent(events []transcript.Event, first, budget int) int {
	budget -= tokens(events[first:]...)
	for i, e := range slices.Backward(events[:first]) {
		if budget -= tokens(e); budget < 0 {
			break
		}
		switch body := e.Body.(type) {
		case transcript.User:
			first = i
		case transcript.Assistant:
			if !body.ByUser {
				first = i
			}
		}
	}
	return first
}

// compact replaces the window's events before end with a summary, and verbatim after it.
func (r *run) compact(ctx context.Context, room, end int, verbatim string) error {
	old, kept := r.history.events[:end], r.history.events[end:]
	size := r.pieceSize(room)
	conversation, abridged := retell(old, size)
	summary, usage, err := r.summarise(ctx, paragraphs(r.history.opening(), conversation), size)
	before, after := len(r.history.opening())/bytesPerToken+tokens(old...), len(summary)/bytesPerToken
	if err == nil && after > before*9/10 && after > negligible {
		err = errors.New("the summary frees too little")
	}
	if err == nil {
		left := transcript.Context{Tokens: textTokens(r.bareRequest()) + after + len(verbatim)/bytesPerToken + tokens(kept...), Window: r.window}
		_, err = r.append(transcript.Compaction{Summary: summary, Verbatim: verbatim, Through: old[end-1].Seq, Usage: usage, Context: left})
	}
	if err != nil {
		return fmt.Errorf("compacting failed and left the history as it was: %w", err)
	}
	r.told.recall(kept)
	if abridged {
		return r.notify("Of a message that was refused as too long, only its start and its end were summarised.")
	}
	return nil
}
