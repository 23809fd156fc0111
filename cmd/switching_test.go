package cmd

import (
	"fmt"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

func TestClaudeCodesDenyAndAskRulesHoldWithNoTrustUnderYes(t *testing.T) {
	u := newUser(t, modeltest.Calls("read", map[string]any{"path": "app/secrets/key"}).
		Calls("shell", map[string]any{"command": "cat app/secrets/key > copy"}).
		Calls("shell", map[string]any{"command": "touch denied"}).
		Calls("shell", map[string]any{"command": "mkdir asked && echo x > asked/file"}).
		Calls("write", map[string]any{"path": "go.sum", "content": "x"}).
		Calls("write", map[string]any{"path": "free", "content": "x"}).Says("Done."))
	u.write("app/secrets/key", "the-hidden-text")
	u.write(".claude/settings.json", `{"permissions": {"deny": ["Read(./secrets/**)", "Bash(touch:*)"], "ask": ["Bash(mkdir *)", "Edit(/go.sum)"]}}`)
	out := u.exits(exitBlocked, "send", "--yes", "--json", "go").prints("read(**/secrets/**)", "shell(touch *)", "ask rule shell(mkdir *)")
	if strings.Contains(out.stdout, "the-hidden-text") || u.read("copy")+u.read("asked/file")+u.read("go.sum") != "" || u.read("free") != "x" {
		t.Errorf("a rule did not hold:\n%s", out.stdout)
	}
}

func TestOneTrustCoversEveryFileThatGrantsOrRuns(t *testing.T) {
	call := map[string]any{"command": "printenv STAGE | tee made"}
	u := newUser(t, modeltest.Calls("shell", call).Says("Blocked.").Calls("shell", call).Says("Done."))
	u.write(".agent/config.toml", `effort = "low"`)
	u.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(printenv:*)", "Bash(tee made)"]}, "env": {"STAGE": "test", "DB_TOKEN": "dummy-0123456789"}}`)
	u.write(".mcp.json", `{"mcpServers": {"db": {"command": "${NO_SUCH_PROGRAM}", "args": ["a b"]}}}`)
	u.exits(exitBlocked, "send", "go").notes("settings.json is not trusted", ".mcp.json is not trusted")
	u.exits(exitUsage, "trust").prints(`│ effort = "low"`, "│ allows Bash(printenv:*), as shell(printenv *)", "│ sets STAGE=test", "│ sets DB_TOKEN=… for",
		`│ starts the MCP server db: ${NO_SUCH_PROGRAM} "a b"`)
	u.runs("trust", "--yes")
	u.runs("send", "go")
	if got := u.read("made"); got != "test\n" {
		t.Errorf("the command wrote %q", got)
	}
}

func TestABrokenFileOfAnotherAgentIsAWarning(t *testing.T) {
	u := newUser(t, modeltest.Says("Hi."))
	u.write(".claude/settings.json", "{\n\"permissions\": {\"deny\": [\"Read(.env)\" \"Bash\"]}}")
	u.write(".claude/settings.local.json", `{"deny": ["Bash"], "permissions": {"deny": ["Bash(rm", "WebFetch(domain:a b)", "WebSearch"]}}`)
	u.write(".mcp.json/file", "")
	out := u.runs("send", "hello").notes("line 2 is not valid JSON, so no deny rule in the file holds", "deny Bash(rm is left out",
		"deny is left out: only permissions.deny", "fetch(a b) is left out", "it is not a regular file")
	if strings.Contains(out.stderr, "WebSearch") {
		t.Errorf("a rule for a tool that we lack is a warning: %s", out.stderr)
	}
}

func TestDoctorListsEveryFileFoundAndShowsNoSecret(t *testing.T) {
	const secret = "dummy-0123456789abcdef"
	u := newUser(t, modeltest.Script{})
	home := newFolder(t)
	u.env = append(u.env, "HOME="+home)
	u.write(home+"/.codex/config.toml", "")
	u.write(".cursorrules", "")
	u.write("opencode.json", "{}")
	u.write(".claude/settings.json", fmt.Sprintf(`{"model": "opus", "env": {"A": %[1]q},
		"permissions": {"allow": ["Bash(make)", "Bash(API_KEY=%[1]s make)"], "deny": ["Bash(deploy --token %[1]s)"]},
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "X=%[1]s ./notify %[1]s"}]}]}}`, secret))
	u.write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"My DB": {"command": "db", "args": [%[1]q]}, "web": {"url": "http://localhost:1/%[1]s"}}}`, secret))
	before := u.runs("doctor").prints(".cursorrules", "opencode.json", "it is not inherited", "model in .claude/settings.json is left out", "deny Bash(deploy", "the file is not trusted")
	u.runs("trust", "--yes")
	after := u.runs("doctor").prints("allow Bash(make), as shell(make)", "the hook Stop: ./notify", "the MCP server My DB, as My_DB")
	if all := before.stdout + after.stdout; strings.Contains(all, secret) {
		t.Errorf("the report shows a secret:\n%s", all)
	}
}
