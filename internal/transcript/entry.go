package transcript

import (
	"encoding/json"
	"fmt"
	"time"
)

// Kind says what an Entry shows.
type Kind string

// The kinds of Entry.
const (
	UserEntry      Kind = "user"
	AssistantEntry Kind = "assistant" // Text is markdown
	ToolEntry      Kind = "tool"
	DeliveryEntry  Kind = "delivery" // Text is markdown
	NoticeEntry    Kind = "notice"
	ErrorEntry     Kind = "error"
	HeadingEntry   Kind = "heading"
	SummaryEntry   Kind = "summary" // of a compaction; Text is markdown
)

// Entry is one item of a displayed transcript. An Entry never changes: the fold
// replaces it with another of the same ID, so a view may cache by pointer.
// All of its text comes from outside, and is not yet safe to print.
type Entry struct {
	// ID is unique in its session. Sorting by ID puts entries in the order in which they are shown.
	ID        string    `json:"id"`
	Kind      Kind      `json:"kind"`
	Time      time.Time `json:"time,omitzero"`
	Text      string    `json:"text,omitempty"`
	Reasoning string    `json:"reasoning,omitempty"`
	Files     []File    `json:"files,omitempty"`
	// Source is set on a user's message, on a delivery that a script made, and on
	// the card of a question, where it says who answered.
	Source      Source `json:"source,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// Steered marks a user's message that was added to a run in progress.
	Steered bool `json:"-"`
	// ChangedTurn is set on the notice that sums up a turn's changes to files. It is the ID of the turn's message.
	ChangedTurn string `json:"-"`
	// DeliveryID, Channel and, for a connector, Destination are set on a DeliveryEntry.
	DeliveryID  string `json:"delivery_id,omitempty"`
	Channel     string `json:"channel,omitempty"`
	Destination string `json:"destination,omitempty"`
	// Card is set on a ToolEntry. Front ends read it, and the fields below, through view.CardOf.
	Card    Card    `json:"card,omitzero"`
	Display Display `json:"-"`
	Details Details `json:"-"`
	// Arguments is kept only for a call that was recorded without a Display.
	Arguments json.RawMessage `json:"-"`

	seq uint64 // the sequence number of the record at which the entry is shown
}

// Card holds a call and its result.
type Card struct {
	Tool string `json:"tool"`
	// Subject is Call.Subject. For a call without a Display, view.CardOf may correct it.
	Subject string `json:"subject"`
	State   State  `json:"state"`
	Output  string `json:"output,omitempty"`
	Diff    string `json:"diff,omitempty"`
	// Answer is the answer to the call's question.
	Answer string `json:"answer,omitempty"`
	// ByUser marks a command that the user ran.
	ByUser bool `json:"by_user,omitempty"`
	// Task is the Actor of the subagent that the call started. Progress says in one line how far the subagent has
	// come.
	Task     string `json:"task,omitempty"`
	Progress string `json:"progress,omitempty"`
}

// afterEveryCall is a call position that sorts an entry after all the others of its record.
const afterEveryCall = 9999

// entryID returns an ID that sorts by record, then by the call within the record, then by the call's deliveries.
func entryID(seq uint64, call int, sent uint64) string {
	return fmt.Sprintf("%010d.%04d.%010d", seq, call, sent)
}

// CardID returns the ID of the entry that shows the call.
func (a Anchor) CardID() string {
	return entryID(a.Seq, a.Position+1, 0)
}
