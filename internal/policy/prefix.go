package policy

import (
	"slices"
	"strings"
)

// commonPrefix returns the start of a command that people usually allow with any harmless arguments, such as "go test",
// or "" for any other script. The commands are listed one by one, since an unknown program may be an interpreter or a
// wrapper. Before adding a command, list its risky options in riskyOptionsOf.
func commonPrefix(need Access) string {
	s := parseScript(need.Subject)
	if s.opaque || len(s.statements) != 1 || len(s.commands) != 1 || len(s.commands[0].assignments) > 0 {
		return ""
	}
	c, prefix := s.commands[0], ""
	if slices.ContainsFunc(c.words, func(w word) bool { return w.dynamic }) {
		return "" // the word could expand to a denied command, which no prefix would allow
	}
	for _, w := range c.words[:min(len(c.words), 3)] {
		prefix = strings.TrimSpace(prefix + " " + w.source)
		switch prefix {
		case "go build", "go test", "go vet", "go doc",
			"cargo build", "cargo check", "cargo test", "cargo clippy",
			"git status", "git diff", "git log", "git show",
			"npm test", "npm run test", "npm run build", "npm run lint", "pnpm test", "yarn test",
			"dotnet build", "dotnet test", "pytest", "ruff check", "mypy", "tsc", "ls":
			if parseWildcard(prefix+" *").covers(c, need.Workspace) {
				return prefix
			}
		}
	}
	return ""
}
