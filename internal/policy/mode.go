package policy

// Mode is how far the user trusts the agent for now. A deny rule beats every mode.
type Mode int32

// The modes, in the order in which the user steps through them.
const (
	// Asking leaves everything to the rules.
	Asking Mode = iota
	// AcceptingEdits also allows edits inside the workspace, but for guarded files.
	AcceptingEdits
	// Planning refuses whatever could change something, even if a rule allows it.
	Planning
)

// Next is the mode that follows m, and the first after the last.
func (m Mode) Next() Mode { return (m + 1) % (Planning + 1) }

// Accepts reports whether the mode spares need its question.
func (m Mode) Accepts(need Access) bool {
	return m == AcceptingEdits && need.Tool == edit && grant(need) == workspaceEdits
}
