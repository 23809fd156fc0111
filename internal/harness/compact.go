package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/transcript"
	"agent/store"
)

// negligibleTokens is a size too small to be worth compacting or cutting.
const negligibleTokens = 500

// These introduce the parts that a compaction repeats word for word after its summary.
const (
	promptPrefix  = "You are working on this request from the user:\n\n"
	resultsPrefix = "You have not yet seen what came of your last calls:\n\n"
)

var errNothingToCompact = errors.New("there is nothing to compact")

// Compact replaces the whole window of an idle session with a summary. If it fails, the window is unchanged.
// focus, which may be empty, is what the user wants the summary to concentrate on.
func (a *Agent) Compact(ctx context.Context, session *store.Session, focus string) error {
	history, err := loadCompactable(session)
	if err != nil {
		return err
	}
	r := &run{Agent: a, Turn: Turn{Session: session}, history: history, focus: session.Conceal(strings.TrimSpace(focus))}
	r.measureWindow(ctx)
	return r.compact(ctx, r.window, len(history.events), "")
}

// CheckCompactable says why Compact would fail before it asks the model, if it would.
func CheckCompactable(session *store.Session) error {
	_, err := loadCompactable(session)
	return err
}

func loadCompactable(session *store.Session) (*history, error) {
	loaded, err := loadHistory(session)
	if err == nil && !slices.ContainsFunc(loaded.events, hasContent) {
		err = errNothingToCompact
	}
	return loaded, err
}

// compactOlder summarises the older part of the window during a run, so that the request fits in room
// tokens. The run's prompt and the results that the model has not yet seen either stay in the
// window or are repeated after the summary, shortened if they are long.
func (r *run) compactOlder(ctx context.Context, room int) error {
	events := r.history.events
	unseen := firstUnseen(events)
	// share is half of what the conversation may take before it is compacted again.
	share := max((min(room, r.compactionSize())-textTokens(r.baseRequest()))/2, negligibleTokens)
	end := startOfRecent(events, r.firstToKeep(unseen, share), min(room, r.compactionSize())/5)
	old := events[:end]
	tooLittleToGain := len(r.history.opening())/bytesPerToken+tokens(old...) < negligibleTokens && tokens(events[unseen:]...) > share
	if tooLittleToGain || !slices.ContainsFunc(old, hasContent) || !slices.ContainsFunc(old, r.isReplaceable) {
		return errNothingToCompact
	}
	if err := r.notify("Compacting the conversation to make room."); err != nil {
		return err
	}

	prompts := r.summarisedPrompts
	for _, e := range old {
		if r.isPrompt(e) {
			prompts = joinParagraphs(prompts, e.Body.(transcript.User).Text)
		}
	}
	var verbatim string
	if prompts != "" {
		verbatim = promptPrefix + clipMiddle(prompts, share*bytesPerToken, "[The middle is left out here, and is in the summary.]")
	}
	if results := resultsAsText(old[min(unseen, end):], share); results != "" {
		verbatim = joinParagraphs(verbatim, resultsPrefix+results)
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

// isReplaceable reports whether e is a message that a summary can replace. This run's prompt cannot be replaced.
func (r *run) isReplaceable(e transcript.Event) bool {
	switch e.Body.(type) {
	case transcript.Assistant, transcript.User:
		return !r.isPrompt(e)
	}
	return false
}

// firstToKeep returns the index of the first event that must stay in the window. That is normally unseen,
// the index of the first event that the model has not answered. But if the events from there to the run's
// next prompt would exceed limit tokens even after a cut, as a huge call would, they are summarised too.
func (r *run) firstToKeep(unseen, limit int) int {
	events, end := r.history.events, unseen
	for end < len(events) && !r.isPrompt(events[end]) {
		end++
	}
	between := cuttableIn(events[unseen:end])
	if tokens(events[unseen:end]...)-between.tokens()+between.bytes(minCutBytes)/bytesPerToken > limit {
		return end
	}
	return unseen
}

// startOfRecent moves the index first back over as many older events as fit in budget tokens. It moves by
// whole messages, so that no call is separated from its result.
func startOfRecent(events []transcript.Event, first, budget int) int {
	budget -= tokens(events[first:]...)
	for i, e := range slices.Backward(events[:first]) {
		budget -= tokens(e)
		if budget < 0 {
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

// compact replaces the window's events before the index end with a summary, followed by the text verbatim.
func (r *run) compact(ctx context.Context, room, end int, verbatim string) error {
	old, kept := r.history.events[:end], r.history.events[end:]
	size := r.pieceSize(room)
	carried, verbatim := r.carryOver(old, kept, room, verbatim)
	conversation, abridged := conversationAsText(old, size)
	summary, usage, err := r.summarise(ctx, joinParagraphs(r.history.opening(), conversation), size)
	before, after := len(r.history.opening())/bytesPerToken+tokens(old...), len(summary)/bytesPerToken
	if err == nil && after > before*9/10 && after > negligibleTokens {
		err = errors.New("the summary frees too little")
	}
	if err == nil {
		left := transcript.Context{Tokens: textTokens(r.baseRequest()) + after + len(verbatim)/bytesPerToken + tokens(kept...), Window: r.window}
		err = r.commit(transcript.Compaction{Summary: summary, Verbatim: verbatim, Carried: carried, Through: old[end-1].Seq, Usage: usage, Context: left})
	}
	if err != nil {
		return fmt.Errorf("compacting failed and left the history as it was: %w", err)
	}
	r.shown.reset(kept)
	if abridged {
		return r.notify("Of a message that was refused as too long, only its start and its end were summarised.")
	}
	return nil
}
