package session

import (
	"io"
	"time"

	"agent/internal/transcript"
)

// Kind says what sort of process owns a session.
type Kind string

// The kinds of owner.
const (
	Terminal  Kind = "terminal"
	Companion Kind = "companion"
	// Headless is `agent send`. It runs its own message alone, and accepts only
	// reads and deliveries from other processes.
	Headless Kind = "headless"
	// Editor is `agent acp`.
	Editor Kind = "editor"
	// BackgroundTerminal is a terminal that still runs the session but shows another.
	BackgroundTerminal Kind = "background"
)

// Info describes a session. Its JSON is what scripts and the page are told.
type Info struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Created time.Time `json:"created,omitzero"`
	Used    time.Time `json:"used"`
	Size    int64     `json:"size"`
	Trashed bool      `json:"trashed"`
	// Owner is empty if no living process owns the session.
	Owner Kind `json:"owner,omitempty"`
	// Damage says what is wrong with the session's file, and Newer why only a later release can read it.
	Damage string `json:"damage,omitempty"`
	Newer  string `json:"newer,omitempty"`
	// Connector and Conversation are set if the session is a visitor's.
	Connector    string `json:"connector,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Worktree is the name of the session's worktree, if it has one. Listings and Held.Info set it.
	Worktree string `json:"worktree,omitempty"`

	Workspace string `json:"-"`
	// LastSeq is the number of the last record. In a listing it can lag behind a session that has an owner.
	LastSeq uint64 `json:"-"`
	// Scripted says that a script used the session last. Attended is when a person last did, or zero.
	Scripted bool      `json:"-"`
	Attended time.Time `json:"-"`
	// Provisional says that the session will be deleted if it is released while empty.
	Provisional bool `json:"-"`
	// OwnedHere says that this process is the owner, and so can answer the session's approvals.
	OwnedHere bool `json:"-"`
}

// Match is a session that a search has found. Snippet is the text that was searched for, with the words around it.
type Match struct {
	Info
	Snippet string
}

// Background is a session that this process runs and does not show.
type Background struct {
	ID, Title string
	// Waiting says that the session has an approval or a question open.
	Waiting bool
}

// Waiting is the oldest approval and the oldest question that are open in the sessions
// that this process runs. Each is nil if there is none, has its session's title put before
// its text, and stays the same pointer for as long as it is the oldest.
type Waiting struct {
	Approval *transcript.Approval
	Question *transcript.Question
	// ApprovalSession and QuestionSession are the IDs of the sessions that ask.
	ApprovalSession, QuestionSession string
}

// Describe returns the session's Info without opening the session.
type Describe struct{ inProcess[Info] }

// CheckVisible fails if the session is missing, damaged or in the trash.
type CheckVisible struct{ inProcess[None] }

// Update renames a session, or moves it into or out of the trash. A nil field is left
// as it is. Trashing interrupts the run and stops the owner's jobs for the session.
type Update struct {
	fromAnyClient[None]
	Title   *string `json:"title,omitempty"`
	Trashed *bool   `json:"trashed,omitempty"`
}

// Purge deletes a session from the disk, damaged or not, unless it has an owner.
type Purge struct{ inProcess[None] }

// Fork copies the conversation and its media into a new session, and returns the new
// session's ID. The queue and the draft stay with the original.
type Fork struct{ inProcess[string] }

// Snapshot returns a copy of the session's file, which the caller must close.
type Snapshot struct{ fromPeer[io.ReadCloser] }
