package transcript

import "slices"

// Span is a part of a session that can be folded without the rest, so that a view can open at the end of a long
// session and fetch earlier parts on demand.
type Span struct {
	// Events must only be used through Fold, since they are not in the journal's order.
	Events []Event `json:"events"`
	// Before is the position with which to request the previous span. It is zero if there is none.
	Before uint64 `json:"before"`
	// Head is the sequence number of the session's last record. Running says whether a run was in progress at that
	// record.
	Head    uint64 `json:"head"`
	Running bool   `json:"running"`
	// Epoch is the sequence number of the last compaction or rewind. Both rebuild the entries, so spans with
	// different epochs cannot be combined.
	Epoch uint64 `json:"epoch"`
}

// Fold folds the span. If it is the session's last span, the events after Head can be applied to the result.
func (s Span) Fold() *Fold {
	fold := &Fold{head: s.Head}
	for _, e := range s.Events {
		fold.Apply(e)
	}
	fold.Running = s.Running
	return fold
}

// Complete extends the fold of a session's last span with everything before it, given all of the session's events.
// A Compaction or a Rewind may be applied only to a complete fold. Existing entries and subagents keep their
// pointers, and any state that is not recorded, such as live output.
func (f *Fold) Complete(events []Event) {
	var whole Fold
	for _, e := range events {
		if e.Seq != 0 && e.Seq <= f.head {
			whole.Apply(e)
		}
	}
	for _, entry := range f.Entries {
		whole.insert(entry)
	}
	earlier := slices.DeleteFunc(whole.Subagents, func(sub *Subagent) bool { return f.Subagent(sub.ID) != nil })
	f.Entries, f.Subagents, f.rebuilds = whole.Entries, append(earlier, f.Subagents...), whole.rebuilds
}
