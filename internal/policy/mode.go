package policy

import (
	"path"
	"slices"
	"strings"
)

// Mode is how much the agent may do without asking. A deny rule beats every mode.
type Mode int32

// The modes.
const (
	// Asking leaves everything to the rules.
	Asking Mode = iota
	// AcceptingEdits also allows edits inside the workspace and the added folders, except to guarded files.
	AcceptingEdits
	// Planning refuses whatever could change something, even if a rule allows it.
	Planning
	// Auto allows those edits, sends to the companion, screenshots and commands. The caller must run every command that
	// is not marked Unsandboxed in the sandbox.
	Auto
)

var modeNames = [...]string{Asking: "ask", AcceptingEdits: "accept_edits", Planning: "plan", Auto: "auto"}

// String is the mode's name in a journal.
func (m Mode) String() string { return modeNames[m] }

// ParseMode returns the mode of that name, or Asking for a name that it does not know.
func ParseMode(name string) Mode { return Mode(max(slices.Index(modeNames[:], name), 0)) }

// otherAgentsFiles tell coding agents what to run. Auto leaves them alone, as the sandbox does.
var otherAgentsFiles = []string{".mcp.json", ".claude"}

// modeAllows reports whether the mode allows need without asking the user.
func (p *Policy) modeAllows(mode Mode, need Access) bool {
	ordinaryEdit := need.Tool == edit && p.isWorkFile(need.Subject) && !need.isGuarded()
	switch mode {
	case AcceptingEdits:
		return ordinaryEdit
	case Auto:
		return ordinaryEdit && !need.anyName(isOtherAgentsFile) || need.Tool == shell || need.Tool == screenshot ||
			need.Tool == "channel_send" && need.Subject == "builtin.web"
	}
	return false
}

func isOtherAgentsFile(name string) bool {
	elements := strings.Split(strings.ToLower(path.Clean(name)), "/")
	return slices.ContainsFunc(otherAgentsFiles, func(file string) bool { return slices.Contains(elements, file) })
}

// IsProtected reports whether the access is to a file that sandboxed commands may not change. It must come from Locate.
func (a Access) IsProtected() bool { return a.isGuarded() || a.anyName(isOtherAgentsFile) }
