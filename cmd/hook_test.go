//go:build unix

package cmd

import (
	"os"
	"path/filepath"
	"testing"

	"agent/internal/model/modeltest"
)

func TestAWorkspacesHookWaitsForTrustAndABlockedPromptExitsWith3(t *testing.T) {
	u := newUser(t, modeltest.Says("Hello."))
	u.write(".agent/config.toml", "[[hooks.UserPromptSubmit]]\ncommand = 'echo not now >&2; exit 2'\n")
	u.runs("send", "hi").prints("Hello.")
	u.runs("trust", "--yes")
	u.exits(exitBlocked, "send", "hi").printsExactly("").notes("kept the message from the model: not now")
}

func TestAHookGetsNoKeyAndItsScriptIsGuarded(t *testing.T) {
	const key = "sk-dummy-0123456789abcdef"
	u := newUser(t, modeltest.Calls("read", map[string]any{"path": "notes"}).
		Calls("edit", map[string]any{"path": "log.sh", "old_string": "seen", "new_string": "other"}).Says("No."))
	u.env = append(u.env, "ANTHROPIC_API_KEY="+key, "PATH="+os.Getenv("PATH"))
	u.write(filepath.Join(u.home, "config.toml"), "[[hooks.PostToolUse]]\ncommand = 'sh \"$CLAUDE_PROJECT_DIR/log.sh\"'\n")
	u.write("log.sh", "{ cat; env; } > seen\n")
	u.write("notes", "the key is "+key+"\n")
	u.exits(exitBlocked, "send", "--allow", "edit(**)", "go")
	contains(t, "the script", u.read("log.sh"), "seen")
	contains(t, "what the hook saw", u.read("seen"), "the key is", "CLAUDE_PROJECT_DIR="+u.dir)
	lacksAll(t, "what the hook saw", u.read("seen"), key)
}
