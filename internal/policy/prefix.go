package policy

import "strings"

// commonPrefix returns the start of a command that people allow with any harmless
// arguments, such as "go test", and "" for every other script. The forms are listed
// one by one, since an unknown program may be an interpreter or a wrapper. Before
// adding one, list its risky options in riskyOptionsOf.
func commonPrefix(need Access) string {
	s := parseScript(need.Subject)
	if s.opaque || len(s.statements) != 1 || len(s.commands) != 1 || len(s.commands[0].assignments) > 0 {
		return ""
	}
	var prefix string
	for _, w := range s.commands[0].words {
		if w.dynamic {
			return "" // a deny rule may keep the prefix from allowing it
		}
	}
	for _, w := range s.commands[0].words[:min(len(s.commands[0].words), 3)] {
		switch prefix = strings.TrimSpace(prefix + " " + w.source); prefix {
		case "go build", "go test", "go vet", "go doc",
			"cargo build", "cargo check", "cargo test", "cargo clippy",
			"git status", "git diff", "git log", "git show",
			"npm test", "npm run test", "npm run build", "npm run lint", "pnpm test", "yarn test",
			"dotnet build", "dotnet test", "pytest", "ruff check", "mypy", "tsc", "ls":
			if parseWildcard(prefix+" *").covers(s.commands[0], need.Workspace) {
				return prefix
			}
		}
	}
	return ""
}
