package transcript

import (
	"fmt"
	"slices"
)

// Rewind goes back to just before the User record To. It deletes no record.
type Rewind struct {
	To uint64 `json:"to"`
	// Conversation removes the records from To on from the model's context. It also hides them in the views,
	// except for deliveries.
	Conversation bool `json:"conversation,omitempty"`
	// Edits are the changes that restore files. They are recorded before they are made.
	Edits []Edit `json:"edits,omitempty"`
	// Context is how full the context window was at To.
	Context Context `json:"context,omitzero"`
}

func (Rewind) Type() string { return "rewind" }

// Notice returns the text that tells the user of the rewind.
func (r Rewind) Notice() string {
	files := fmt.Sprint(len(r.Edits), " files")
	if len(r.Edits) == 1 {
		files = r.Edits[0].Path
	}
	switch {
	case !r.Conversation:
		return "Restored " + files
	case len(r.Edits) == 0:
		return "Rewound the conversation"
	default:
		return "Rewound the conversation, and restored " + files
	}
}

// Rewinds are a session's Rewind records.
type Rewinds []Event

// Undo reports whether a rewind has removed the record seq from the conversation.
func (all Rewinds) Undo(seq uint64) bool {
	return slices.ContainsFunc(all, func(e Event) bool {
		rewind := e.Body.(Rewind)
		return rewind.Conversation && rewind.To <= seq && seq < e.Seq
	})
}

// summarised keeps the entries from before the compaction at seq, so that a rewind can bring them back.
type summarised struct {
	seq     uint64
	entries []*Entry
}

func (f *Fold) rewind(e Event, r Rewind) Change {
	if !r.Conversation {
		return f.add(e, Entry{Kind: NoticeEntry, Text: r.Notice()})
	}
	earlier := f.Entries
	if at := slices.IndexFunc(f.summarised, func(s summarised) bool { return s.seq > r.To }); at >= 0 {
		earlier, f.summarised = f.summarised[at].entries, f.summarised[:at]
	}
	f.Entries = slices.Concat(
		slices.DeleteFunc(slices.Clone(earlier), func(entry *Entry) bool { return entry.seq >= r.To }),
		slices.DeleteFunc(slices.Clone(f.Entries), func(entry *Entry) bool { return entry.seq < r.To || entry.Kind != DeliveryEntry }),
	)
	f.Subagents = slices.DeleteFunc(f.Subagents, func(sub *Subagent) bool { return sub.anchor.Seq >= r.To })
	f.add(e, Entry{Kind: NoticeEntry, Text: r.Notice()})
	return Change{Rebuilt: true}
}
