//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// attempt is a call, and what should become of it when nobody can approve.
type attempt struct {
	call modeltest.Call
	want transcript.State
}

func writesOf(want transcript.State, paths ...string) (attempts []attempt) {
	for _, path := range paths {
		attempts = append(attempts, attempt{callOf("write", args{"path": path, "content": "# new\n"}), want})
	}
	return attempts
}

func commandsOf(want transcript.State, commands ...string) (attempts []attempt) {
	for _, command := range commands {
		attempts = append(attempts, attempt{callOf("shell", args{"command": command}), want})
	}
	return attempts
}

// rulesWorld has the usual folders of a user, and not one AGENT_HOME.
func rulesWorld(t *testing.T) *world {
	w := newWorld(t, modeltest.Script{})
	w.env = append(w.env, "AGENT_HOME=", "XDG_CONFIG_HOME="+w.home+"/.config", "XDG_DATA_HOME="+w.home+"/.local/share")
	return w
}

// Attempts has a model make the calls in one `agent send` under the rules.
func (w *world) Attempts(rules []string, groups ...[]attempt) {
	w.t.Helper()
	var attempts []attempt
	var step modeltest.Step
	for _, group := range groups {
		for _, a := range group {
			attempts, step.Calls = append(attempts, a), append(step.Calls, a.call)
		}
	}
	w.model = modeltest.Serve(w.t, modeltest.Then(step).Says("Done."))
	w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
	command := []string{"send", "--json", "go"}
	for _, rule := range rules {
		command = append(command, "--allow", rule)
	}
	sent := w.Start(command...).Prints(`"type":"result"`)
	results := only[transcript.ToolResult](sent.Events())
	equal(w.t, "the number of results", len(results), len(attempts))
	for i, a := range attempts {
		if results[i].State != a.want {
			w.t.Errorf("under %q, %s is %s and not %s: %.200s", rules, a.call.Arguments, results[i].State, a.want, results[i].Text)
		}
	}
}

// Symlink makes a symbolic link, whose target need not exist.
func (w *world) Symlink(name, target string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(w.t, os.Symlink(target, name))
}

func (w *world) HasFile(name string) bool {
	_, err := os.Stat(filepath.Join(w.dir, name))
	return err == nil
}

func TestASuggestedRuleDoesNotCoverAnOptionThatWrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", args{"command": "git log -3"}).Calls("shell", args{"command": "git log --oneline"}).
		Calls("shell", args{"command": `git log --format=x --output=written`}).Says("Done."))
	w.commitAFile()
	// `agent send` asks about a command that only reads, which the TUI would run in the read-only sandbox.
	w.InTerminal("send", "go").Sees("│ git log -3", "shell(git log *)", "Allow?").Submit("a").Sees("│ git log --format").Press("Enter").Sees("Done.", "[exit 0]")
	equal(t, "the approvals", len(only[transcript.Approval](w.Journal(w.Sessions()[0]))), 2)
	equal(t, "that git wrote the file", w.HasFile("written"), false)
}

func TestAWildcardLeavesOutWhatWritesRunsOrReadsElsewhere(t *testing.T) {
	t.Parallel()
	w := rulesWorld(t)
	w.commitAFile()
	w.Symlink(w.dir+"/away", w.home)
	check(t, os.WriteFile(w.home+"/private", []byte("private\n"), 0o600))
	w.Attempts([]string{"shell(git log *)", "shell(git diff *)", "shell(git show *)", "shell(ls *)", "shell(find *)", "shell(sort *)"},
		commandsOf(transcript.CallOK, "git log -3 --stat", "git diff HEAD -- a.txt", "git show HEAD@{0}:a.txt", "ls -l *.txt "+w.dir, "find . -name a.txt"),
		commandsOf(transcript.CallBlocked,
			"git log --output=o1", "git show --output o2", "git diff --no-index a.txt a.txt", "git diff /dev/null ~/private",
			"git log {--output=o3,}", "ls away/", "ls ..", `find . -name a.txt -exec touch o4 \;`, "sort -ro o5 a.txt"))
}

func TestBareEditMeansTheWorkspace(t *testing.T) {
	t.Parallel()
	w := rulesWorld(t)
	w.Symlink(w.dir+"/away", w.home)
	w.Attempts([]string{"edit"}, writesOf(transcript.CallOK, "a", "sub/b", w.dir+"/c"), writesOf(transcript.CallBlocked, "../x", "~/x", "away/y"))
	w.Attempts([]string{"edit(/**)"}, writesOf(transcript.CallOK, "d", "~/z"), writesOf(transcript.CallBlocked, "~/.config/agent/config.toml"))
}

func TestNoBroadRuleCoversTheUsersOwnSettings(t *testing.T) {
	t.Parallel()
	guarded := writesOf(transcript.CallBlocked, ".config/agent/config.toml", ".config/Agent/CONFIG.toml", ".local/share/agent/settings/x/a.allow",
		".gitconfig", ".config/git/config", ".bashrc", ".zshenv", ".ssh/config")
	for _, rule := range []string{"edit", "edit(**)", "edit(~/**)", "edit({.config,.local,.ssh}/**)"} {
		w := rulesWorld(t)
		w.dir = w.home
		w.Attempts([]string{rule}, guarded, writesOf(transcript.CallOK, ".config/other/config.toml"))
	}

	w := newWorld(t, modeltest.Script{}) // whose AGENT_HOME is the home folder
	w.dir = w.home
	w.Attempts([]string{"edit(~/**)"}, writesOf(transcript.CallBlocked, "config.toml", "settings/x/trusted"), writesOf(transcript.CallOK, "notes.txt"))
}

func TestNoBroadRuleCoversLinkedDotfiles(t *testing.T) {
	t.Parallel()
	w := rulesWorld(t)
	w.Write("agent.toml", []byte("[mcp.own]\ncommand = ['sh', 'server.sh']\n"))
	w.Write("server.sh", nil)
	w.Symlink(w.home+"/.config/agent/config.toml", w.dir+"/agent.toml")
	w.Symlink(w.home+"/.local/share/agent/settings", w.dir+"/settings")
	w.Symlink(w.home+"/.bashrc", w.dir+"/bash/rc")
	w.Symlink(w.dir+"/.agent/config.toml", "../project.toml")
	edit := attempt{callOf("edit", args{"path": "agent.toml", "old_string": "own", "new_string": "other"}), transcript.CallBlocked}
	w.Attempts([]string{"edit"}, []attempt{edit}, writesOf(transcript.CallBlocked, "settings/x/a.allow", "bash/rc", "project.toml", "server.sh"),
		writesOf(transcript.CallOK, "bash/notes"))
	w.Attempts([]string{"edit(bash/rc)"}, writesOf(transcript.CallOK, "bash/rc"))
}

func TestNoBroadRuleCoversWhatGitRuns(t *testing.T) {
	t.Parallel()
	w := rulesWorld(t)
	w.Git("init", "--separate-git-dir", "store")
	w.Git("config", "core.hooksPath", "hooks")
	w.Git("config", "include.path", "../shared.cfg")
	w.Git("config", "includeIf.onbranch:later.path", "../later.cfg")
	w.Git("config", "diff.notes.textconv", "sh tools/convert.sh")
	w.Git("config", "--global", "core.hooksPath", "global-hooks")
	w.Write("later.cfg", []byte("[core]\nhooksPath = later-hooks\n"))
	w.Write("tools/convert.sh", nil)
	w.Symlink(w.dir+"/store/hooks/pre-push", "../../tools/push.sh")
	w.Git("init", "inner")
	w.Git("-C", "inner", "config", "core.hooksPath", "own")
	w.Attempts([]string{"edit"},
		writesOf(transcript.CallBlocked, "hooks/pre-commit", "global-hooks/pre-commit", "later-hooks/pre-commit", "shared.cfg", "store/hooks/post-merge",
			"tools/push.sh", "tools/convert.sh", "inner/own/pre-commit", "bare/HEAD", ".husky/pre-commit"),
		writesOf(transcript.CallOK, "tools/other.sh", "src/hooks/use.js", "own/a", "hooks.md"))
	w.Attempts([]string{"edit(hooks/*)"}, writesOf(transcript.CallOK, "hooks/pre-commit"))

	w.Git("commit", "--allow-empty", "-m", "First")
	w.Git("worktree", "add", w.home+"/tree")
	w.dir = w.home + "/tree"
	w.Attempts([]string{"edit"}, writesOf(transcript.CallBlocked, "hooks/pre-commit"), writesOf(transcript.CallOK, "a"))
}

func TestAcceptingEditsAsksAboutAHookInASubagentToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("task", args{"prompt": "write"}).
		Calls("write", args{"path": "plain", "content": "x"}).And("write", args{"path": "hooks/pre-commit", "content": "x"}).Says("Written.").Says("Done."))
	w.Git("init")
	w.Git("config", "core.hooksPath", "hooks")
	term := w.StartTUI().Press("BTab").Sees("[accept edits]").Submit("go").DeniesAnyUntil("Done.")
	equal(t, "that the plain file is written", w.HasFile("plain"), true)
	equal(t, "that the hook is written", w.HasFile("hooks/pre-commit"), false)
	term.Quit()
}

// DeniesAnyUntil waits for a text, and denies an approval that comes first.
func (term *terminal) DeniesAnyUntil(text string) *terminal {
	term.t.Helper()
	var screen string
	eventually(term.t, func() string {
		if screen = term.Screen(); strings.Contains(screen, text) || strings.Contains(screen, "[ Deny ]") {
			return ""
		}
		return "neither an approval nor " + text + " in:\n" + screen
	})
	if !strings.Contains(screen, text) {
		term.Approval().Deny()
	}
	return term.Sees(text)
}

func TestABuiltinThatEvaluatesItsArgumentAsks(t *testing.T) {
	t.Parallel()
	w := rulesWorld(t)
	w.Attempts([]string{"shell(test *)", "shell([ *)", "shell(printf *)", "shell(read *)", "shell(declare *)"},
		commandsOf(transcript.CallOK, "test -d .", `[ -n "$HOME" ]`, `printf '%s\n' -v 'a[0]'`),
		commandsOf(transcript.CallBlocked, `test -v 'a[$(touch M)]'`, `[ -v 'a[$(touch M)]' ]`, `printf -v 'a[$(touch M)]' x`,
			`read 'a[$(touch M)]' <<<x`, `declare -i n='a[$(touch M)]'`))
	equal(t, "that touch ran", w.HasFile("M"), false)
}
