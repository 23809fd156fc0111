// Package policy decides whether a tool call is allowed, needs the user's approval, or is denied.
//
// A rule is a tool's name, alone or with a pattern: shell(go test *), edit(docs/**), channel_send. A deny rule beats an
// ask rule, which beats an allow rule. A call that no rule or default allows needs approval.
//
// Rules are not a sandbox. A deny rule for a command sees only what the command's text shows, and path rules bind the
// files that a command opens only if it runs in the sandbox, which gets them from bounds.go.
package policy

import (
	"fmt"
	"path/filepath"
	"slices"
)

// The tools whose Access.Subject is a path, a command, a URL or a host.
const (
	read  = "read"
	edit  = "edit"
	shell = "shell"
	fetch = "fetch"
	// network is no tool of its own. A sandboxed command needs it for each host.
	network = "network"
)

// Access is one permission that a call needs.
type Access struct {
	// Tool is "read" for whatever reads a file, "edit" for whatever changes one,
	// and otherwise the tool's name.
	Tool string
	// Subject is the path, the command, the URL, the host and port, or the channel, if there is one.
	// A path has its links resolved and is slash-separated: relative inside the
	// workspace, and absolute outside it.
	Subject string
	// Named is the path in the same form as Subject, but before its links were resolved. A match on Named can deny an
	// access or make it need approval, but never allows it.
	Named string
	// Workspace, slash-separated, lets absolute patterns match relative paths.
	Workspace string
	// Guard is the absolute path of the guarded file or folder that an edit would change. Locate sets it for the files
	// that cannot be recognised by name.
	Guard string
	// Harmless is set by a tool for an access that needs no approval. A deny rule still applies to it.
	Harmless bool
	// Unsandboxed marks a command that is to leave the sandbox. No rule or mode allows that, so the user is asked.
	Unsandboxed bool
}

// Effect is what the policy decides for a call.
type Effect int

// The effects, from the most permissive to the strictest.
const (
	Allow Effect = iota
	Ask
	Deny
)

// Verdict is the policy's answer for one call.
type Verdict struct {
	Effect Effect
	// Rule is the deny rule or the ask rule that decided the call.
	Rule string
	// Grants, on Ask, are rules that would allow the call if given to With.
	Grants []string
}

// MustAsk reports whether an ask rule matches the call. Then nothing but the user's answer allows it.
func (v Verdict) MustAsk() bool { return v.Effect == Ask && v.Rule != "" }

// Policy is a set of rules. It never changes, so goroutines can share it.
type Policy struct {
	allow, ask, deny []rule
	installation     Installation
	// folders count as part of the workspace.
	folders []string
	// operandRules are deny rules that cover the files which a command names. Its paths start in workspace.
	operandRules []rule
	workspace    string
}

// New returns the default policy with these rules. Its error names a bad rule.
func New(allow, deny []string) (*Policy, error) {
	denied, err := parseRules(deny)
	if err != nil {
		return nil, err
	}
	return (&Policy{deny: denied}).With(allow)
}

// With returns a copy of p that has these allow rules too.
func (p *Policy) With(allow []string) (*Policy, error) {
	more, err := parseRules(allow)
	if err != nil {
		return nil, err
	}
	wider := *p
	wider.allow = slices.Concat(p.allow, more)
	return &wider, nil
}

// Asking returns a copy of p that has these ask rules too. They match what a deny rule of the same text would.
func (p *Policy) Asking(ask []string) (*Policy, error) {
	more, err := parseRules(ask)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(more, func(r rule) bool { return r.appliesTo(network) }); i >= 0 {
		return nil, fmt.Errorf("rule %q: a host that no rule allows is asked about anyway, so it cannot be an ask rule", more[i].text)
	}
	stricter := *p
	stricter.ask = slices.Concat(p.ask, more)
	return &stricter, nil
}

// WithFolders returns a copy of p that treats these folders as it does the workspace. They are absolute, with their
// links resolved.
func (p *Policy) WithFolders(folders []string) *Policy {
	wider := *p
	wider.folders = slices.Concat(p.folders, folders)
	return &wider
}

// isWorkFile reports whether an Access.Subject lies in the workspace or in an added folder.
func (p *Policy) isWorkFile(name string) bool {
	return !isAbs(name) || slices.ContainsFunc(p.folders, func(folder string) bool { return isWithin(folder, name) })
}

// Rules returns the allow and the deny rules, as they were written.
func (p *Policy) Rules() (allow, deny []string) {
	for _, r := range p.allow {
		allow = append(allow, r.text)
	}
	for _, r := range p.deny {
		deny = append(deny, r.text)
	}
	return allow, deny
}

// Judge gives the strictest verdict that any of the needs gets.
func (p *Policy) Judge(needs ...Access) Verdict { return p.JudgeIn(Asking, needs...) }

// JudgeIn is Judge with what the mode allows too. Refusing changes in plan mode is left to the caller.
func (p *Policy) JudgeIn(mode Mode, needs ...Access) Verdict {
	var verdict Verdict
	for _, need := range needs {
		if r, denied := p.findDenyRule(need); denied {
			return Verdict{Effect: Deny, Rule: r.text}
		}
		if r, asks := findRule(p.ask, need); asks {
			verdict.Effect, verdict.Rule = Ask, r.text
		}
		if need.Unsandboxed {
			verdict.Effect = Ask
			continue
		}
		if p.modeAllows(mode, need) || p.allows(need) {
			continue
		}
		verdict.Effect = Ask
		for _, rule := range p.grants(need) {
			if !slices.Contains(verdict.Grants, rule) {
				verdict.Grants = append(verdict.Grants, rule)
			}
		}
	}
	if verdict.MustAsk() {
		verdict.Grants = nil
	}
	return verdict
}

// Withholds reports whether a file must be skipped by a call that is approved for something else, such as a search of
// the file's directory. That is so if reading it is denied, if an ask rule names it, or if it is a .env file that no
// rule allows.
func (p *Policy) Withholds(file Access) bool {
	_, denied := p.findDenyRule(file)
	asks := slices.ContainsFunc(p.ask, func(r rule) bool { return r.appliesTo(file.Tool) && r.paths.deny(file) })
	return denied || asks || file.anyName(isSecret) && !p.allows(file)
}

// WithholdsPath is Withholds for reading the file at an absolute path.
func (p *Policy) WithholdsPath(workspace, path string) bool {
	if rel, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return p.Withholds(Access{Tool: read, Subject: filepath.ToSlash(path), Workspace: filepath.ToSlash(workspace)})
}

func (p *Policy) findDenyRule(need Access) (rule, bool) {
	r, denied := findRule(p.deny, need)
	if !denied && need.Tool == shell {
		return p.findDeniedOperand(need.Subject)
	}
	return r, denied
}

// findRule returns the first of some deny or ask rules that matches need. These match more widely than allow rules.
func findRule(rules []rule, need Access) (rule, bool) {
	var command *expansion
	for _, r := range rules {
		var denied bool
		switch {
		case !r.appliesTo(need.Tool):
		case r.bare:
			denied = true
		case need.Tool == read, need.Tool == edit:
			denied = r.paths.deny(need)
		case need.Tool == shell:
			if command == nil {
				command = expandScript(need.Subject)
			}
			denied = command.deniedBy(r.subject)
		case need.Tool == fetch:
			denied = r.url.deny(need.Subject)
		case need.Tool == screenshot:
			denied = r.deniesScreenshot(need)
		case need.Tool == network:
			denied = r.host.match(need.Subject)
		default:
			denied = r.subject.match(need.Subject)
		}
		if denied {
			return r, true
		}
	}
	return rule{}, false
}

func (p *Policy) allows(need Access) bool {
	if p.allowedByDefault(need) {
		return true
	}
	if need.Tool == shell {
		return p.allowsScript(need)
	}
	return slices.ContainsFunc(p.allow, func(r rule) bool {
		switch {
		case !r.appliesTo(need.Tool):
			return false
		case need.Tool == edit && need.isGuarded():
			return r.paths.allow(need) && r.paths.namesGuardedFile(need)
		case need.Tool == network:
			return r.host.allow(need.Subject)
		case r.bare:
			return need.Tool != edit || p.isWorkFile(need.Subject) // bare edit means the workspace
		case need.Tool == read, need.Tool == edit:
			return r.paths.allow(need)
		case need.Tool == fetch:
			return r.url.allow(need.Subject)
		case need.Tool == screenshot:
			return r.allowsScreenshot(need)
		}
		return r.subject.match(need.Subject)
	})
}

// allowedByDefault reports whether need is harmless, or reads a file of the workspace other than a .env file.
func (p *Policy) allowedByDefault(need Access) bool {
	return need.Harmless || need.Tool == read && p.isWorkFile(need.Subject) && !need.anyName(isSecret)
}
