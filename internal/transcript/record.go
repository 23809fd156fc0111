package transcript

import (
	"cmp"
	"encoding/json"
)

// Source says where a message came from.
type Source string

// The sources of a message.
const (
	FromTerminal Source = "terminal"
	FromScript   Source = "script"
	FromBrowser  Source = "browser"
	// FromVisitor is someone outside, whom a connector reaches.
	FromVisitor Source = "visitor"
)

// File refers to bytes that the store keeps beside the records.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	// ModelCopy is the smaller file that a model gets in this one's place.
	ModelCopy *File `json:"model_copy,omitempty"`
}

// User is a message entering the conversation. It starts a run, which has the
// message's ID and ends with a Result.
type User struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Files  []File `json:"files,omitempty"`
	Source Source `json:"source"`
	// Key is the sender's retry key.
	Key string `json:"key,omitempty"`
	// Uploads are the IDs that the files were staged under, by which a retry is known.
	Uploads []string `json:"uploads,omitempty"`
	// Steers lets a queued message join the run at its next tool boundary.
	Steers bool `json:"steers,omitempty"`
	// Shell says that Text is "!" and a command, which is run with no model.
	Shell bool `json:"shell,omitempty"`
	// Planning says that the message entered while the session was read-only.
	Planning bool `json:"planning,omitempty"`
}

// Steer is a queued message that enters the conversation within another's run.
type Steer User

// Queued is a message admitted while the session was busy. It leaves the queue
// with the User, the Steer or the Withdrawn that has its ID.
type Queued User

// Withdrawn takes a message out of the queue without running it.
type Withdrawn struct {
	ID string `json:"id"`
}

// Assistant is one reply of the model. Its calls are recorded before any runs.
type Assistant struct {
	// Model is the PROVIDER/MODEL that wrote the reply, and the only one that
	// gets its reasoning back.
	Model     string      `json:"model,omitempty"`
	Text      string      `json:"text"`
	Reasoning []Reasoning `json:"reasoning,omitempty"`
	Calls     []Call      `json:"calls,omitempty"`
	Usage     Usage       `json:"usage,omitzero"`
	Context   Context     `json:"context,omitzero"`
	// Interrupted marks the part of a reply that arrived before its run ended.
	Interrupted bool `json:"interrupted,omitempty"`
	// ByUser marks the call that carries out a User's Shell, which no model made.
	ByUser bool `json:"by_user,omitempty"`
}

// Reasoning is one block of a model's thinking.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Data is what the provider needs back with the block, in its adapter's shape.
	Data json.RawMessage `json:"data,omitempty"`
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is always a JSON object, and empty when Invalid is set.
	Arguments json.RawMessage `json:"arguments"`
	// Invalid says why the call, as the model wrote it, cannot run.
	Invalid string `json:"invalid,omitempty"`
	// Data is what the provider needs back with the call, in its adapter's shape.
	Data json.RawMessage `json:"data,omitempty"`
}

// Anchor names a call by its Assistant record and its position there. A call's
// own ID will not do, since providers repeat and omit them.
type Anchor struct {
	Seq      uint64 `json:"seq"`
	Position int    `json:"position"`
}

// Preview is all that a person needs to see to approve a call.
type Preview struct {
	// Title is one line, such as "Edit main.go" or "Run a command".
	Title   string `json:"title"`
	Command string `json:"command,omitempty"`
	// Diff is in unified format.
	Diff  string `json:"diff,omitempty"`
	Text  string `json:"text,omitempty"`
	Files []File `json:"files,omitempty"`
}

// Approval asks whether a call may run. It is open until its Decision, or until
// the call has a result.
type Approval struct {
	ID     string `json:"id"`
	Anchor Anchor `json:"anchor"`
	Tool   string `json:"tool"`
	Preview
	// Grants are the rules that AllowSession adds, and AllowAlways saves.
	Grants []string `json:"grants,omitempty"`
}

// Choice is an answer to an Approval.
type Choice string

// The answers to an Approval.
const (
	AllowOnce    Choice = "allow"
	AllowSession Choice = "allow_session"
	// AllowAlways saves its rules for the workspace.
	AllowAlways Choice = "allow_always"
	Deny        Choice = "deny"
)

// Decision answers the Approval that has its ID.
type Decision struct {
	ID     string `json:"id"`
	Choice Choice `json:"decision"`
	// Grants are the rules that hold for the session from here on.
	Grants []string `json:"grants,omitempty"`
	// Saved are the rules that AllowAlways has saved.
	Saved []string `json:"saved,omitempty"`
	// Message tells the model what to do in the place of a denied call.
	Message string `json:"message,omitempty"`
}

// Revoked ends a rule that a Decision has granted for the session.
type Revoked struct {
	Rule string `json:"rule"`
}

// ToolStart is recorded just before a call runs, so that after a crash a call
// without one is known to have done nothing.
type ToolStart struct {
	Anchor Anchor `json:"anchor"`
	Tool   string `json:"tool"`
	Edit   *Edit  `json:"edit,omitempty"`
}

// Edit keeps what a file held before a tool changed it.
type Edit struct {
	Path string `json:"path"`
	// Before is nil when the tool creates the file.
	Before *File `json:"before,omitempty"`
	// AfterSHA256 is empty when a rewind removes the file.
	AfterSHA256 string `json:"after_sha256"`
	// Withheld says that the earlier content held a key, and so was not kept.
	Withheld bool `json:"withheld,omitempty"`
}

// State is how far a call has come.
type State string

// A ToolResult has one of the states from CallOK on.
const (
	CallPending     State = "pending"
	CallWaiting     State = "waiting" // for an approval or an answer
	CallRunning     State = "running"
	CallOK          State = "ok"
	CallFailed      State = "error"
	CallDenied      State = "denied"  // by the user or by a rule
	CallBlocked     State = "blocked" // nobody could approve it
	CallInterrupted State = "interrupted"
)

// ToolResult answers a call. Text and Files go to the model.
type ToolResult struct {
	Anchor Anchor `json:"anchor"`
	Tool   string `json:"tool"`
	State  State  `json:"state"`
	Text   string `json:"text"`
	Files  []File `json:"files,omitempty"`
	Diff   string `json:"diff,omitempty"`
	// Instructions are those of the folders that the call was the first to enter.
	// They go to the model too.
	Instructions []Instructions `json:"instructions,omitempty"`
}

// Instructions is the text of an AGENTS.md.
type Instructions struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// The built-in channels.
const (
	TerminalChannel = "builtin.tui"
	WebChannel      = "builtin.web"
)

// Delivery is text and files sent on a channel. It never enters a model's history.
type Delivery struct {
	ID      string `json:"id"`
	Channel string `json:"channel"`
	// Destination is the conversation that a connector took it to.
	Destination string `json:"destination,omitempty"`
	Text        string `json:"text"`
	Files       []File `json:"files"`
	Origin      Origin `json:"origin"`
	// Anchor is the call that sent it or, for a script, the last record before it.
	Anchor Anchor `json:"anchor"`
	// Key is a script's retry key.
	Key string `json:"key,omitempty"`
}

// The kinds of Origin.
const (
	ByModel  = "model"
	ByScript = "script"
)

// Origin says who sent a delivery. The host supplies it, never the model.
type Origin struct {
	Kind    string `json:"kind"`
	Session string `json:"session_id"`
	Run     string `json:"run_id,omitempty"`
	Call    string `json:"call_id,omitempty"`
}

// Compaction puts Summary in the place of every record up to Through, in the
// model's window. The records stay in the journal.
type Compaction struct {
	Summary string `json:"summary"`
	Through uint64 `json:"through"`
	Usage   Usage  `json:"usage,omitzero"`
	// Context is an estimate of what is left in the window.
	Context Context `json:"context,omitzero"`
}

// MediaRefused records that a model's server would not take these files. From
// here on that model gets a note in the place of each.
type MediaRefused struct {
	Model  string   `json:"model"`
	Files  []string `json:"file_ids"`
	Reason string   `json:"reason"`
}

// Notice tells the user something, such as a retry, that the model never sees.
type Notice struct {
	Text string `json:"text"`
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
	Status    Status `json:"status"`
	Error     string `json:"error,omitempty"`
	SessionID string `json:"session_id"`
	MessageID string `json:"message_id,omitempty"`
	// Text is the run's last reply.
	Text       string   `json:"text"`
	Deliveries []string `json:"deliveries"`
	// Usage is the run's, its subagents included, and SessionUsage that of all runs so far.
	Usage        Usage   `json:"usage"`
	SessionUsage Usage   `json:"session_usage,omitzero"`
	Context      Context `json:"context,omitzero"`
}

// Setting is the user's choice for the runs that follow. An empty field has no choice.
type Setting struct {
	Model   string `json:"model,omitempty"`
	Effort  string `json:"effort,omitempty"`
	Profile string `json:"profile,omitempty"`
}

// Over returns s, with what it leaves open taken from other.
func (s Setting) Over(other Setting) Setting {
	return Setting{cmp.Or(s.Model, other.Model), cmp.Or(s.Effort, other.Effort), cmp.Or(s.Profile, other.Profile)}
}

// Task starts a subagent, whose records all have this one's Actor. It ends with
// the result of the call at Anchor.
type Task struct {
	Anchor  Anchor `json:"anchor"`
	Name    string `json:"name"`
	Prompt  string `json:"prompt"`
	Profile string `json:"profile,omitempty"`
}

func (User) Type() string         { return "user" }
func (Queued) Type() string       { return "queued" }
func (Withdrawn) Type() string    { return "withdrawn" }
func (Assistant) Type() string    { return "assistant" }
func (Approval) Type() string     { return "approval" }
func (Decision) Type() string     { return "decision" }
func (ToolStart) Type() string    { return "tool_start" }
func (ToolResult) Type() string   { return "tool_result" }
func (Delivery) Type() string     { return "delivery" }
func (Compaction) Type() string   { return "compaction" }
func (MediaRefused) Type() string { return "media_refused" }
func (Notice) Type() string       { return "notice" }
func (Result) Type() string       { return "result" }
func (Setting) Type() string      { return "setting" }
func (Task) Type() string         { return "task" }
func (Steer) Type() string        { return "steer" }
func (Revoked) Type() string      { return "revoked" }
