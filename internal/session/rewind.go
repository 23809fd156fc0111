package session

import "agent/internal/transcript"

// Compact replaces the model's window with a summary, and returns when that is done.
// Messages queue meanwhile, and cancelling the context cancels the compaction.
type Compact struct{ inProcess[None] }

// ReadPrompts returns the User records that the session can be rewound to, oldest first.
type ReadPrompts struct{ inProcess[[]transcript.Event] }

// ReadRevisions lists the files that the agent's tools have changed since the record
// numbered From. Zero means since the session began.
type ReadRevisions struct {
	inProcess[[]Revision]
	From uint64
}

// Revision is a file that the agent's tools have changed since some record.
type Revision struct {
	Path string
	// Created says that the file did not exist then, so restoring it removes it.
	Created bool
	// Made is the diff from then to now, and Undo the reverse.
	Made, Undo string
	// Obstacle says why the file cannot be restored, if it cannot.
	Obstacle string
}

// Rewind goes back to just before a prompt, and returns the prompt's text. If the
// conversation is rewound and the draft has no files, the draft gets the prompt's.
type Rewind struct {
	inProcess[string]
	// To is the sequence number of a record that ReadPrompts returned.
	To uint64
	// Conversation and Files say what to rewind.
	Conversation, Files bool
	// Spare names the files to leave as they are. Any other file with an Obstacle stops the rewind.
	Spare []string
}
