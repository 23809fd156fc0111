package transcript

import "slices"

// Span is a stretch of a session that folds by itself, so that a view can open
// at the end of a long one and fetch the rest by pages.
type Span struct {
	// Events are for Fold alone, and are not in the journal's order.
	Events []Event `json:"events"`
	// Before asks for the span before this one. It is zero at the top.
	Before uint64 `json:"before"`
	// Head is the session's last record, and Running its state there.
	Head    uint64 `json:"head"`
	Running bool   `json:"running"`
	// Epoch is the last record that rebuilt the views: a compaction or a rewind.
	// Spans of different epochs do not join.
	Epoch uint64 `json:"epoch"`
}

// Fold folds the span. That of a session's end takes the events after Head.
func (s Span) Fold() *Fold {
	fold := &Fold{head: s.Head}
	for _, e := range s.Events {
		fold.Apply(e)
	}
	fold.Running = s.Running
	return fold
}

// Complete gives the fold of a session's last span all that came before it, from the
// session's events. Only a complete fold can take a Compaction or a Rewind. The entries
// and the subagents that it had stay the same ones, with whatever is not recorded of them.
func (f *Fold) Complete(events []Event) {
	var whole Fold
	for _, e := range events {
		if e.Seq != 0 && e.Seq <= f.head {
			whole.Apply(e)
		}
	}
	for _, entry := range f.Entries {
		whole.place(entry)
	}
	earlier := slices.DeleteFunc(whole.Subagents, func(sub *Subagent) bool { return f.Subagent(sub.ID) != nil })
	f.Entries, f.Subagents, f.summarised = whole.Entries, append(earlier, f.Subagents...), whole.summarised
}
