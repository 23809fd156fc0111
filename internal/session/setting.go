package session

import (
	"time"

	"agent/internal/transcript"
)

// Mode is how far the user trusts the agent in a session. A deny rule beats every mode.
type Mode string

// The modes, under their names in the journal.
const (
	// Asking leaves everything to the rules.
	Asking Mode = "ask"
	// AcceptingEdits also allows edits inside the workspace, except of guarded files.
	AcceptingEdits Mode = "accept_edits"
	// Planning refuses whatever could change something, even if a rule allows it. Commands run in the read-only sandbox.
	Planning Mode = "plan"
	// Auto allows edits inside the workspace, and runs every command in the sandbox. It needs a machine that has one.
	Auto Mode = "auto"
)

// Next is the mode that the user steps to from m.
func (m Mode) Next() Mode {
	return map[Mode]Mode{Asking: AcceptingEdits, AcceptingEdits: Planning, Planning: Auto, Auto: Asking}[m]
}

// SetMode takes effect at the next tool call, even during a run, and answers an open approval that lists the mode.
// A visitor's session ignores it.
// Auto is refused, with a Conflict, on a machine that has no sandbox.
type SetMode struct {
	inProcess[None]
	Mode Mode
	// Remember also makes it the mode in which the workspace's new sessions start in a terminal.
	Remember bool
	// Final says that the user picked the mode from a list. Otherwise they may be stepping
	// through the modes, and no call is judged by this one until it has stayed for a moment.
	Final bool
}

// ReadLiveState returns what can change without a record. It costs little while the session has an owner.
type ReadLiveState struct{ fromPeer[LiveState] }

// LiveState is the answer to ReadLiveState.
type LiveState struct {
	Mode Mode `json:"mode"`
	// CompactingSince is zero unless a Compact or a StartCompaction is in progress.
	CompactingSince time.Time `json:"compacting_since,omitzero"`
}

// ForgetMode removes the mode that was remembered for the workspace. The session keeps its own.
type ForgetMode struct{ inProcess[None] }

// ReadSandbox describes this machine's sandbox. The first one in a process waits for the sandbox's self-test.
type ReadSandbox struct{ inProcess[Sandbox] }

// Sandbox says how commands are confined.
type Sandbox struct {
	// Mechanism is a name such as "bubblewrap". It is empty if there is no sandbox, and Reason then says why.
	Mechanism, Reason string
	// Gaps says what the mechanism cannot prevent on this machine, in full sentences.
	Gaps []string
	// MainGaps names the worst of them in a few words.
	MainGaps string
}

// Choose changes the model, the effort or the profile of this session alone, from
// its next run on. A choice that cannot be used is refused and changes nothing.
type Choose struct {
	inProcess[None]
	Setting transcript.Setting
}

// ChooseEffort is Choose for the effort alone, which changes neither what a run may do nor who gets the conversation.
type ChooseEffort struct {
	fromAnyClient[None]
	Effort string `json:"effort"`
}

// The names of the built-in profile, and of the effort that leaves the choice to the config.
const (
	DefaultProfile = "build"
	DefaultEffort  = "default"
)

// ReadAgent returns what the session's next run will be carried out with.
type ReadAgent struct{ fromPeer[Agent] }

// ReadDefaults returns what a new session would start with. The session that it is sent to need not exist.
type ReadDefaults struct{ inProcess[Defaults] }

// Defaults is the answer to ReadDefaults. Its Agent is zero if no model is set.
type Defaults struct {
	Agent Agent
	Mode  Mode
}

// Agent describes what runs a session's messages, and what Choose can change that to.
type Agent struct {
	// Setting has the model, the effort and the profile.
	Setting transcript.Setting
	// IsCommand says that a program answers in the model's place.
	IsCommand bool
	// ContextWindow is zero if only the model's server knows it. Each reply then records it.
	ContextWindow int
	UsesMCP       bool
	Profiles      []Profile
	// Efforts are the levels besides DefaultEffort, from the least.
	Efforts []string
}

// Profile is a role that a session can be given.
type Profile struct{ Name, Description, Model string }

// ReadPermissions returns the rules that hold in the session.
type ReadPermissions struct{ inProcess[Permissions] }

// Permissions are a session's rules.
type Permissions struct {
	// Grants were allowed for this session alone. They are sorted, with no repeats.
	Grants []string
	// Rules come from the config and the workspace.
	Rules []Rule
	// RememberedMode is the mode that was saved for the workspace, or empty.
	RememberedMode Mode
}

// Rule is a permission rule that outlasts a session.
type Rule struct {
	Text string
	Deny bool
	// Ask marks a rule that makes a call need approval.
	Ask bool
	// Origin is the file that holds the rule.
	Origin string
	// Saved says that an approval saved the rule for the workspace, so that Revoke can remove it.
	Saved bool
}

// Revoke removes one of the session's grants or, with Saved, a rule that was saved
// for the workspace. A run in progress keeps the rule until it ends.
type Revoke struct {
	inProcess[None]
	Rule  string
	Saved bool
}
