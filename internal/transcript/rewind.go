package transcript

import (
	"math"
	"slices"
)

// Rewind goes back to just before the record To, which is a User record or an earlier Rewind. It deletes no record.
// It is committed before any file is restored.
type Rewind struct {
	// To is zero if a file is reverted to how the session found it.
	To uint64 `json:"to"`
	// Conversation removes the records from To on from the model's context. It also hides them in the views,
	// except for deliveries. What a rewind among those records had removed comes back.
	Conversation bool `json:"conversation,omitempty"`
	// Undoes says that To is a Rewind.
	Undoes bool `json:"undoes,omitempty"`
	// Revert says that the user chose one file to restore.
	Revert bool `json:"revert,omitempty"`
	// Count is the number of files to restore, and Paths names the first few. Older records have only Edits.
	Count int      `json:"count,omitempty"`
	Paths []string `json:"paths,omitempty"`
	// Checkpoint names the state of the workspace before the rewind, and Target the state to restore.
	Checkpoint string `json:"checkpoint,omitempty"`
	Target     string `json:"target,omitempty"`
	// Edits restore the files that the checkpoints do not cover.
	Edits []Edit `json:"edits,omitempty"`
	// Context is how full the context window was at To.
	Context Context `json:"context,omitzero"`
}

func (Rewind) Type() string { return "rewind" }

// Restored is the outcome of a Rewind's changes to files.
type Restored struct {
	// Checkpoint names the state that was reached. It is the Rewind's Target unless the restore is Unfinished.
	Checkpoint string `json:"checkpoint,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`
}

// Files returns the number of files that the rewind restores, and the paths of some or all of them.
func (r Rewind) Files() (paths []string, count int) {
	if r.Count > 0 {
		return r.Paths, r.Count
	}
	for _, edit := range r.Edits {
		paths = append(paths, edit.Path)
	}
	return paths, len(paths)
}

// Notice returns the text that tells the user of the rewind.
func (r Rewind) Notice() string {
	paths, count := r.Files()
	files, done := countFiles(count), "Rewound the conversation"
	if count == 1 && len(paths) == 1 {
		files = paths[0]
	}
	if r.Undoes {
		done = "Undid the rewind"
	}
	switch {
	case !r.Conversation && count == 0:
		return "Restored the folders"
	case !r.Conversation:
		return "Restored " + files
	case count == 0:
		return done
	default:
		return done + ", and restored " + files
	}
}

// Rewinds are a session's Rewind records, oldest first.
type Rewinds []Event

// RewindsIn returns the Rewind records among events.
func RewindsIn(events []Event) (rewinds Rewinds) {
	for _, e := range events {
		if _, ok := e.Body.(Rewind); ok {
			rewinds = append(rewinds, e)
		}
	}
	return rewinds
}

// Undo reports whether a rewind has removed the record seq from the conversation. A rewind that has itself been
// removed counts for nothing.
func (all Rewinds) Undo(seq uint64) bool {
	removedFrom := uint64(math.MaxUint64)
	for _, e := range slices.Backward(all) {
		if e.Seq <= seq {
			break
		}
		if rewind := e.Body.(Rewind); rewind.Conversation && e.Seq < removedFrom {
			removedFrom = rewind.To
		}
	}
	return seq >= removedFrom
}

// rebuild keeps what a fold showed before the compaction or rewind at seq, so that a rewind can bring it back.
type rebuild struct {
	seq       uint64
	entries   []*Entry
	subagents []*Subagent
}

// noteRebuild must be called before f.Entries is replaced.
func (f *Fold) noteRebuild(seq uint64) {
	f.rebuilds = append(f.rebuilds, rebuild{seq, f.Entries, slices.Clone(f.Subagents)})
}

func (f *Fold) rewind(e Event, r Rewind) Change {
	if !r.Conversation {
		return f.add(e, Entry{Kind: NoticeEntry, Text: r.Notice()})
	}
	f.noteRebuild(e.Seq)
	// The first rebuild since To still has all that was shown at To.
	earlier := f.rebuilds[max(slices.IndexFunc(f.rebuilds, func(b rebuild) bool { return b.seq >= r.To }), 0)]
	f.Entries = slices.Concat(
		slices.DeleteFunc(slices.Clone(earlier.entries), func(entry *Entry) bool { return entry.seq >= r.To }),
		slices.DeleteFunc(slices.Clone(f.Entries), func(entry *Entry) bool { return entry.seq < r.To || entry.Kind != DeliveryEntry }),
	)
	f.Subagents = slices.DeleteFunc(slices.Clone(earlier.subagents), func(sub *Subagent) bool { return sub.anchor.Seq >= r.To })
	f.add(e, Entry{Kind: NoticeEntry, Text: r.Notice()})
	return Change{Rebuilt: true}
}
