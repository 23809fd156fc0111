package transcript

import (
	"fmt"
	"slices"
	"strings"
)

// Subagent is the work of one task call, with a transcript of its own.
type Subagent struct {
	// ID is the Actor of its records.
	ID, Name string
	// State is CallRunning until the call that started it has its result.
	State State
	// Fold is the subagent's transcript, which begins with its prompt.
	Fold Fold

	anchor Anchor
	calls  int
}

// Subagent finds a subagent, at any depth, by its ID.
func (f *Fold) Subagent(id string) *Subagent {
	for _, sub := range slices.Backward(f.Subagents) {
		if sub.ID == id {
			return sub
		}
	}
	return nil
}

// applyToSubagent folds e into its subagent's transcript, and updates the progress on the card of the call that
// started the subagent.
func (f *Fold) applyToSubagent(e Event) Change {
	if task, starts := e.Body.(Task); starts {
		f.Subagents = append(f.Subagents, &Subagent{ID: e.Actor, Name: task.Name, State: CallRunning, anchor: task.Anchor})
		e.Body = User{Text: task.Prompt}
	}
	sub := f.Subagent(e.Actor)
	if sub == nil {
		return Change{}
	}
	if reply, ok := e.Body.(Assistant); ok {
		sub.calls += len(reply.Calls)
	}
	e.Actor = ""
	progress := sub.progress(sub.Fold.Apply(e))
	show := func(entry *Entry) { entry.Card.Task, entry.Card.Progress = sub.ID, progress }
	for _, parent := range f.Subagents {
		if parent.State == CallRunning {
			parent.Fold.update(sub.anchor, show)
		}
	}
	return f.update(sub.anchor, show)
}

func (s *Subagent) progress(last Change) string {
	count := fmt.Sprint(s.calls, " calls")
	if s.calls == 1 {
		count = "1 call"
	}
	for _, entry := range last.Entries {
		switch card := entry.Card; card.State {
		case CallWaiting:
			return count + " · waiting for approval"
		case CallRunning:
			subject, _, _ := strings.Cut(card.Subject, "\n")
			return fmt.Sprintf("%s · %s %.80s", count, card.Tool, subject)
		}
	}
	return count
}
