package policy

import "slices"

// Mode is how much the agent may do without asking. A deny rule beats every mode.
type Mode int32

// The modes.
const (
	// Asking leaves everything to the rules.
	Asking Mode = iota
	// AcceptingEdits also allows edits inside the workspace, except to guarded files.
	AcceptingEdits
	// Planning refuses whatever could change something, even if a rule allows it.
	Planning
)

var modeNames = [...]string{Asking: "ask", AcceptingEdits: "accept_edits", Planning: "plan"}

// String is the mode's name in a journal.
func (m Mode) String() string { return modeNames[m] }

// ParseMode returns the mode of that name, or Asking for a name that it does not know.
func ParseMode(name string) Mode { return Mode(max(slices.Index(modeNames[:], name), 0)) }

// Accepts reports whether the mode allows need without asking the user.
func (m Mode) Accepts(need Access) bool {
	return m == AcceptingEdits && need.Tool == edit && grant(need) == workspaceEdits
}
