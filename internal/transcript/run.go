package transcript

import (
	"cmp"
	"encoding/json"
)

// Compaction replaces every record up to Through with Summary in the model's context. The records stay in the
// journal.
type Compaction struct {
	Summary string `json:"summary"`
	Through uint64 `json:"through"`
	Usage   Usage  `json:"usage,omitzero"`
	// Context estimates how full the context window is after the compaction.
	Context Context `json:"context,omitzero"`
	// Verbatim follows the summary in the model's context. It repeats what the run still needs from the summarised
	// records: the user's request, and any results that the model has not seen.
	Verbatim string `json:"verbatim,omitempty"`
	// Carried is what the next compaction must repeat too. It is a pointer so that compactions stay comparable.
	Carried *Carried `json:"carried,omitempty"`
}

// Carried is what stays in the model's context through every compaction.
type Carried struct {
	// Skills are in the order in which they were loaded.
	Skills    []LoadedSkill `json:"skills,omitempty"`
	Checklist string        `json:"checklist,omitempty"`
}

// LoadedSkill is a skill's instructions as the model was given them.
type LoadedSkill struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// MediaRefused records that a model's server would not take these files. In later requests, that model gets a note
// instead of each.
type MediaRefused struct {
	Model  string   `json:"model"`
	Files  []string `json:"file_ids"`
	Reason string   `json:"reason"`
}

// Notice is a message from the program itself to the user, to the model, or to both.
type Notice struct {
	// Text is for the user, and the model never sees it.
	Text string `json:"text"`
	// ForModel joins the conversation, and is not shown.
	ForModel string `json:"for_model,omitempty"`
	// Seen is the file whose text ForModel holds, if there is one.
	Seen FileVersion `json:"seen,omitzero"`
	// Cut, if it is not zero, applies to the next request and all later ones.
	Cut Cut `json:"cut,omitzero"`
	// Queue is a pointer so that notices stay comparable.
	Queue *QueueChange `json:"queue,omitempty"`
	// Files are the images and PDFs that go to the model with ForModel. It is a pointer for the same reason.
	Files *[]File `json:"files,omitempty"`
	// Restored says how the restoring of files by the last Rewind has ended.
	Restored *Restored `json:"restored,omitempty"`
	// Hook marks where hooks ran.
	Hook HookRun `json:"hook,omitzero"`
}

// HookRun records that the hooks of an event ran.
type HookRun struct {
	Event string `json:"event"`
	// Message is the sequence number of the message that they checked, if they checked one.
	Message uint64 `json:"message,omitempty"`
	// Withheld keeps that message out of every request.
	Withheld bool `json:"withheld,omitempty"`
}

// QueueChange pauses and resumes queued messages, by their IDs. A paused message does not run.
type QueueChange struct {
	Paused  []string `json:"paused,omitempty"`
	Resumed []string `json:"resumed,omitempty"`
}

// Cut shortens the results and notices since the model's last reply, so that they fit its context window. The
// records stay whole.
type Cut struct {
	// Bytes is the most that each text keeps.
	Bytes int `json:"bytes"`
	// Files is how many files the results keep in total.
	Files int `json:"files"`
}

// Status is how a run ended.
type Status string

// The ways in which a run ends.
const (
	Completed   Status = "completed"
	Failed      Status = "failed"
	Blocked     Status = "blocked"
	Interrupted Status = "interrupted"
)

// Result ends the run that the message MessageID started.
type Result struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// ErrorCode is set when the run failed.
	ErrorCode ErrorCode `json:"error_code,omitempty"`
	SessionID string    `json:"session_id"`
	MessageID string    `json:"message_id,omitempty"`
	// Text is the run's last reply.
	Text string `json:"text"`
	// Output is the JSON value in Text, if the run was given a schema and ended with an answer that fits.
	Output     json.RawMessage `json:"output,omitempty"`
	Deliveries []string        `json:"deliveries"`
	// Usage is the total of the run and its subagents. SessionUsage is the total of all runs so far.
	Usage        Usage   `json:"usage"`
	SessionUsage Usage   `json:"session_usage,omitzero"`
	Context      Context `json:"context,omitzero"`
	Changes
}

// Setting records the user's choices for the runs that follow. An empty field means that no choice was made.
type Setting struct {
	Model   string `json:"model,omitempty"`
	Effort  string `json:"effort,omitempty"`
	Profile string `json:"profile,omitempty"`
	// Mode is "ask", "accept_edits", "plan" or "auto". It applies from the next call. A Setting with a Mode has no other
	// field set.
	Mode string `json:"mode,omitempty"`
	// Grant is a network rule that the user has allowed for the session. A Setting with a Grant has no other field set.
	Grant string `json:"grant,omitempty"`
}

// Over returns the model, the effort and the profile of s, taking each that is empty from other.
func (s Setting) Over(other Setting) Setting {
	return Setting{Model: cmp.Or(s.Model, other.Model), Effort: cmp.Or(s.Effort, other.Effort), Profile: cmp.Or(s.Profile, other.Profile)}
}

// Task starts a subagent. All of the subagent's records have the same Actor as this record. The subagent ends when
// the call at Anchor has its result.
type Task struct {
	Anchor  Anchor `json:"anchor"`
	Name    string `json:"name"`
	Prompt  string `json:"prompt"`
	Profile string `json:"profile,omitempty"`
}

func (Compaction) Type() string   { return "compaction" }
func (MediaRefused) Type() string { return "media_refused" }
func (Notice) Type() string       { return "notice" }
func (Result) Type() string       { return "result" }
func (Setting) Type() string      { return "setting" }
func (Task) Type() string         { return "task" }
