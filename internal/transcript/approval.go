package transcript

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

// Approval asks whether a call may run. It stays open until a Decision answers it, or the call has a result.
type Approval struct {
	ID     string `json:"id"`
	Anchor Anchor `json:"anchor"`
	Tool   string `json:"tool"`
	Preview
	// Grants are the rules that AllowSession adds, and AllowAlways saves.
	Grants []string `json:"grants,omitempty"`
	// Modes are the other modes in which the call would run unasked. They are listed only for a terminal.
	Modes []string `json:"modes,omitempty"`
	// Unsandboxed says that the call asks to run outside the sandbox. Text has the model's reason, and there are no Grants.
	Unsandboxed bool `json:"unsandboxed,omitempty"`
	// Host is the HOST:PORT that a running command wants to reach. Any choice but Deny allows it for the session.
	// If the command is a job, whose call is over, Anchor is zero.
	Host string `json:"host,omitempty"`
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
	// Grants are the allow rules that apply to the rest of the session.
	Grants []string `json:"grants,omitempty"`
	// Saved are the rules that AllowAlways has saved.
	Saved []string `json:"saved,omitempty"`
	// Message tells the model what to do instead of a denied call.
	Message string `json:"message,omitempty"`
	// Mode is set if the user changed to one of the Approval's Modes. The call is then judged again, and not simply run.
	Mode string `json:"mode,omitempty"`
}

// Revoked withdraws a rule that a Decision has granted for the session.
type Revoked struct {
	Rule string `json:"rule"`
}

func (Approval) Type() string { return "approval" }
func (Decision) Type() string { return "decision" }
func (Revoked) Type() string  { return "revoked" }
