package cmd

import (
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
)

func TestAMistakeInAModeARuleOrAFolderIsAUsageError(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	says := func(want string, args ...string) {
		t.Helper()
		if got := u.exits(exitUsage, args...).stderr; !strings.Contains(got, want) {
			t.Errorf("agent %q says %q, not %q", args, got, want)
		}
	}
	for _, command := range [][]string{{}, {"send", "go"}, {"companion"}} {
		says("--mode must be one of ask, accept-edits, plan, auto", append(command, "--mode", "wild")...)
		says("--deny: rule", append(command, "--deny", "shell(")...)
		says("--allow: rule", append(command, "--allow", "network(https://go.dev/)")...)
		says(`--add-dir: "missing" is not a folder`, append(command, "--add-dir", "missing")...)
	}
	says("give a command", "sandbox")
	says("--mode must be auto or plan", "sandbox", "--mode", "ask", "--", "true")
	u.write(filepath.Join(u.home, "config.toml"), `mode = "wild"`)
	says("must be one of ask, accept-edits, plan, auto", "send", "go")
	u.write(filepath.Join(u.home, "config.toml"), `sandbox.writable = ["~other/cache"]`)
	says("must hold folders", "send", "go")
}

func TestAWorkspacesModeCountsOnlyOnceItIsTrusted(t *testing.T) {
	write := map[string]any{"path": "made", "content": "new"}
	u := newUser(t, modeltest.Calls("write", write).Says("Blocked.").Calls("write", write).Says("Blocked.").Calls("write", write).Says("Done."))
	u.write(".agent/config.toml", `mode = "Accept-Edits"`)
	u.exits(exitBlocked, "send", "go")
	u.runs("trust", "--yes")
	u.exits(exitBlocked, "send", "--mode", "ask", "go")
	u.runs("send", "go")
	if got := u.read("made"); got != "new" {
		t.Errorf("the file holds %q", got)
	}
}
