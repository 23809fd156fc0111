package policy

import (
	"fmt"
	"slices"
	"strings"
)

const workspaceEdits = "edit(**)"

// grants returns the allow rules that an approval offers for need.
func (p *Policy) grants(need Access) []string {
	if need.Tool == shell {
		if rules := p.prefixRules(need); rules != nil {
			return rules
		}
		if rule := p.leadingCommandRule(need); rule != "" {
			return []string{rule}
		}
	}
	return []string{grant(need)}
}

// grant returns one rule that allows need.
func grant(need Access) string {
	switch {
	case need.Tool == edit && !isAbs(need.Subject) && !need.isGuarded():
		return workspaceEdits
	case need.Subject == "":
		return need.Tool
	case need.Tool == read, need.Tool == edit:
		return need.Tool + "(" + escapePath(need.Subject) + ")"
	case need.Tool == network:
		return networkGrant(need.Subject)
	case need.Tool == screenshot:
		return screenshotGrant(need.Subject)
	case need.Tool == fetch:
		if u, err := ParseURL(need.Subject); err == nil {
			return "fetch(" + u.Scheme + "://" + u.Host + "/*)"
		}
	}
	return need.Tool + "(" + escapeWildcard(need.Subject) + ")"
}

// prefixRules returns a rule such as shell(go test *) for each command of a script that no rule allows yet. It returns
// nil unless those rules would allow the whole script.
func (p *Policy) prefixRules(need Access) (rules []string) {
	s := parseScript(need.Subject)
	if s.opaque {
		return nil
	}
	patterns, work := p.shellPatterns(), budget(maxWork)
	for c, dirs := range p.commandsNeedingRules(s, need.Workspace) {
		if !work.spend(c.commandTexts()...) {
			return nil
		}
		if p.allowsCommand(patterns, c, dirs) {
			continue
		}
		prefix := commonPrefix(c.essence())
		patterns = append(patterns, parseWildcard(prefix+" *"))
		if prefix == "" || !p.allowsCommand(patterns, c, dirs) {
			return nil
		}
		rules = append(rules, "shell("+prefix+" *)")
	}
	return rules
}

// leadingCommandRule returns an exact rule for a script's first command, such as shell(make test) for
// "make test 2>&1 | tail", if that rule would allow the script. Otherwise it returns "".
func (p *Policy) leadingCommandRule(need Access) string {
	s := parseScript(need.Subject)
	// A here-document may be the very program that the command runs.
	if s.opaque || len(s.commands) == 0 || strings.Contains(need.Subject, "<<") {
		return ""
	}
	first := s.commands[0].essence()
	if len(first.words) == 0 || first.isInert() || slices.ContainsFunc(first.words, func(w word) bool { return w.dynamic }) {
		return ""
	}
	rule := "shell(" + escapeWildcard(first.commandTexts()[0]) + ")"
	if granted, err := p.With([]string{rule}); err != nil || first.words[0].value == "cd" || !granted.allowsScript(need) {
		return ""
	}
	return rule
}

// commonPrefix returns the start of a command that people usually allow with any harmless arguments, such as "go test",
// or "" for any other command. The commands are listed one by one, since an unknown program may be an interpreter or a
// wrapper. Before adding a command, list its risky options in riskyOptionsOf.
func commonPrefix(c command) string {
	prefix := ""
	for _, w := range c.words[:min(len(c.words), 3)] {
		prefix = strings.TrimSpace(prefix + " " + w.source)
		switch prefix {
		case "go build", "go test", "go vet", "go doc", "go list", "go fmt", "gofmt",
			"cargo build", "cargo check", "cargo test", "cargo clippy",
			"git status", "git diff", "git log", "git show", "git blame", "git add",
			"git commit -m", "git commit -am", // With a message given, git refuses to read one from a file.
			"npm test", "npm run test", "npm run build", "npm run lint", "npm run typecheck",
			"pnpm test", "pnpm run test", "pnpm run build", "pnpm run lint", "yarn test",
			"dotnet build", "dotnet test", "pytest", "ruff check", "mypy", "tsc", "ls":
			return prefix
		}
	}
	return ""
}

// CheckGrants reports why rules that the user has edited cannot answer an approval: one is malformed, or they do
// not allow the call. The needs must come from Locate.
func (p *Policy) CheckGrants(rules []string, needs ...Access) error {
	granted, err := p.With(rules)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(needs, func(need Access) bool { return granted.Judge(need).Effect != Allow }) {
		return fmt.Errorf("%s would not allow this call", strings.Join(rules, " and "))
	}
	return nil
}
