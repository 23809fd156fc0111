package session

import "agent/internal/transcript"

// Compact replaces the model's window with a summary, and returns when that is done.
// Messages queue meanwhile, and cancelling the context cancels the compaction.
type Compact struct {
	inProcess[None]
	// Focus, if not empty, tells the summariser what matters most. It has at most MaxFocus bytes.
	Focus string
}

// MaxFocus is small, since the focus is repeated with each piece of a long conversation.
const MaxFocus = 2000

// StartCompaction is Compact that returns once the work has begun. Stop cancels it.
// If it fails or is cancelled, a Notice in the journal says so.
type StartCompaction struct {
	fromAnyClient[None]
	Focus string `json:"focus,omitempty"`
}

// CompactionCancelled is what the user is told after cancelling a compaction.
const CompactionCancelled = "Compaction cancelled; the conversation is as it was."

// CheckRewindable fails if a Rewind would be refused now, whatever it went back to.
type CheckRewindable struct{ inProcess[None] }

// ReadPrompts returns the User records that the session can be rewound to, oldest first.
type ReadPrompts struct{ inProcess[[]transcript.Event] }

// ReadRewinds returns the rewinds that can be undone.
type ReadRewinds struct{ inProcess[PastRewinds] }

// PastRewinds is the answer to ReadRewinds.
type PastRewinds struct {
	// Records are Rewind records, oldest first.
	Records []transcript.Event
	// Unfinished says that the last one has not restored all of its files. Rewinding the files to its To finishes it.
	Unfinished bool
}

// ReadChangedTurns returns the User records of the turns that changed files, oldest first.
type ReadChangedTurns struct{ inProcess[[]transcript.Event] }

// Scope selects some of a session's changes to files. The zero Scope selects them all.
type Scope struct {
	// From is the sequence number of the first record that counts.
	From uint64
	// OneTurn stops at the end of the turn that begins at From.
	OneTurn bool
	// Path, if set, selects one file.
	Path string
}

// ReadChanges returns what the agent's tools and commands have changed. The user's edits between turns are not part of it.
type ReadChanges struct {
	inProcess[Revisions]
	Scope
}

// ReadRevisions returns what undoing some changes would do to the files as they are now.
type ReadRevisions struct {
	inProcess[Revisions]
	Scope
}

// Revisions is a set of changes to files.
type Revisions struct {
	// Files is sorted by path.
	Files []Revision
	// Folders counts the folders that are created or removed, or whose mode changes.
	Folders int
	// Caveats are sentences that say what is not covered.
	Caveats []string
}

// Revision is the change of one file.
type Revision struct {
	Path             string
	Created, Deleted bool
	// Diff is a unified diff for people to read. Remark says what it cannot show, such as a new mode.
	Diff, Remark string
	// Obstacle says why the file cannot be restored, if it cannot.
	Obstacle string
}

// ReadPatch returns all of the session's changes to the workspace.
type ReadPatch struct{ fromPeer[Patch] }

// Patch is the answer to ReadPatch.
type Patch struct {
	// Data is a patch in git's format. It need not be UTF-8.
	Data []byte `json:"data"`
	// Caveats are sentences that say what the patch lacks.
	Caveats []string `json:"caveats,omitempty"`
}

// Rewind goes back to just before a prompt or an earlier rewind, and returns the prompt's text. If the
// conversation is rewound and the draft has no files, the draft gets the prompt's.
type Rewind struct {
	inProcess[string]
	// To is the sequence number of a record that ReadPrompts or ReadRewinds returned.
	To uint64
	// Conversation and Files say what to rewind.
	Conversation, Files bool
	// Spare names the files to leave as they are. Any other file with an Obstacle stops the rewind.
	Spare []string
	// LeaveDraft keeps the prompt's files out of the terminal's draft, for a caller that has a draft of its own.
	LeaveDraft bool
}

// RevertFile undoes the changes to the file at Scope.Path. It is recorded as a rewind, and so can be undone.
type RevertFile struct {
	inProcess[None]
	Scope
}
