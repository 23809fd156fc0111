package cmd

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
)

// git runs git in a folder, and returns its output.
func (u *user) git(dir string, args ...string) string {
	u.t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = dir, u.env
	output, err := command.CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %q: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// inRepository returns a user whose workspace is a repository with one commit. The model writes the file that
// a prompt names after "write ", and otherwise only replies.
func inRepository(t *testing.T) *user {
	u := newUser(t, modeltest.Answers(func(r modeltest.Request) modeltest.Step {
		if _, name, asked := strings.Cut(r.Last().Text, "write "); asked && r.Last().Role == "user" {
			return modeltest.Step{Calls: []modeltest.Call{{Name: "write", Arguments: fmt.Sprintf(`{"path":%q,"content":"new"}`, strings.Fields(name)[0])}}}
		}
		return modeltest.Step{Text: "Done."}
	}))
	u.env = append(u.env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GIT_CONFIG_NOSYSTEM=1")
	u.write("sub/a.txt", "a")
	u.write(".gitignore", "*.local.md\n*.db\nnode_modules\n")
	u.git(u.dir, "init", "-q", "-b", "main")
	u.git(u.dir, "add", ".")
	u.git(u.dir, "commit", "-qm", "First")
	return u
}

func (u *user) worktrees() map[string]listedWorktree {
	u.t.Helper()
	var rows []listedWorktree
	if err := json.Unmarshal([]byte(u.runs("worktrees", "list", "--json").stdout), &rows); err != nil {
		u.t.Fatal(err)
	}
	byName := map[string]listedWorktree{}
	for _, row := range rows {
		byName[row.Name] = row
	}
	return byName
}

func (u *user) hasFile(want bool, path ...string) {
	u.t.Helper()
	if _, err := os.Stat(filepath.Join(path...)); want != (err == nil) {
		u.t.Errorf("that %s exists is %v, want %v", filepath.Join(path...), err == nil, want)
	}
}

func TestASessionInAWorktreeIsListedAndContinuedFromTheCheckout(t *testing.T) {
	u := inRepository(t)
	id := u.runs("send", "--json", "--worktree=fix", "hello").notes("agent-fix").result().SessionID
	dir := u.worktrees()["fix"].Path
	u.runs("send", "--mode", "accept-edits", "-c", "write one.txt")
	u.startSession("in the checkout")
	u.runs("send", "--yes", "--session", id, "write two.txt")
	u.startSession("in the checkout again")
	u.runs("send", "--yes", "-c", "--worktree=fix", "write three.txt")
	for _, name := range []string{"one.txt", "two.txt", "three.txt"} {
		u.hasFile(true, dir, name)
	}
	if status := u.git(u.dir, "status", "--short", "--ignored", "--branch"); status != "## main" {
		t.Errorf("the checkout's status is %q", status)
	}
	u.runs("sessions", "diff", id).prints("one.txt", "three.txt")
	if all := u.runs("sessions", "list", "--all").stdout; strings.Count(all, id) != 1 {
		t.Errorf("the list of all sessions does not have %s once:\n%s", id, all)
	}
	u.runs("sessions", "search", "three.txt").prints(id)
	u.runs("sessions", "list").prints(id, "[worktree fix] hello", "in the checkout")
	var infos []session.Info
	if err := json.Unmarshal([]byte(u.runs("sessions", "list", "--json").stdout), &infos); err != nil || infos[0].Worktree != "fix" {
		t.Errorf("the listing is %+v (%v)", infos, err)
	}
}

func TestAWorktreeThatCannotBeMadeIsRefused(t *testing.T) {
	u := inRepository(t)
	for _, name := range []string{"", "../up", "a/b", "-b", "a b", "a..b", "a.lock", ".git", "é", strings.Repeat("a", 65)} {
		u.exits(2, "send", "--worktree="+name, "hello").notes("cannot name a worktree")
	}
	u.runs("send", "--worktree=used", "hello")
	u.exits(2, "send", "--worktree=used", "hello").notes("exists already", "agent -c --worktree=used")
	u.git(u.dir, "branch", "agent-mine")
	u.exits(2, "send", "--worktree=mine", "hello").notes("the branch agent-mine exists already")
	u.exits(2, "send", "-c", "--worktree=other", "hello").notes("no session to continue")
	u.exits(2, "send", "--worktree", "--deliver", "hello").notes("do not go together")
	u.exits(2, "send", "--worktree=typo", "-m", "nobody/none", "hello")
	if made := u.worktrees(); len(made) != 1 {
		t.Errorf("the worktrees are %v", made)
	}

	u.dir = newFolder(t)
	u.exits(2, "send", "--worktree", "hello").notes("needs a git repository")
	u.git(u.dir, "init", "-q")
	u.exits(2, "send", "--worktree", "hello").notes("commit something first")
}

func TestAWorktreeOfASubfolderRunsInThatSubfolder(t *testing.T) {
	u := inRepository(t)
	u.write("untracked/b.txt", "b")
	for _, sub := range []string{"sub", "untracked"} {
		id := u.runs("send", "--json", "-C", sub, "--worktree="+sub, "hello").result().SessionID
		u.runs("send", "--yes", "--session", id, "write made.txt")
		u.hasFile(true, u.worktrees()[sub].Path, sub, "made.txt")
	}
}

func TestEightWorktreesAtOnce(t *testing.T) {
	u := inRepository(t)
	var sends sync.WaitGroup
	for range 8 {
		own := *u
		sends.Go(func() { own.runs("send", "--worktree", "hello") })
	}
	sends.Wait()
	if made := u.worktrees(); len(made) != 8 {
		t.Errorf("the worktrees are %v", made)
	}
}

func TestARetryKeyMakesNoSecondWorktree(t *testing.T) {
	u := inRepository(t)
	for range 2 {
		u.runs("send", "--key", "k", "--worktree=once", "hello").prints("Done.")
	}
}

func TestAWorktreeHasTheCheckoutsTrustRulesAndInstructions(t *testing.T) {
	u := inRepository(t)
	u.write(".agent/config.toml", "[permissions]\nallow = ['edit(*.txt)']\ndeny = ['edit(secret.txt)']\n")
	u.write("AGENTS.md", "Untracked advice.")
	u.write(".env", "TOKEN=1")
	u.runs("trust", "--yes")
	u.runs("send", "--worktree=w", "hello")
	contains(t, "the request", string(u.model.LastRequest().Body), "Untracked advice.")
	u.runs("send", "-c", "write open.txt")
	u.runs("send", "-c", "--yes", "write secret.txt")
	dir := u.worktrees()["w"].Path
	u.hasFile(true, dir, "open.txt")
	u.hasFile(false, dir, "secret.txt")
	u.hasFile(false, dir, ".env")

	u.runs("trust", "--revoke", "-C", dir)
	u.exits(3, "send", "-c", "write later.txt")
}

func TestAWorktreeHasTheRulesOfAnUntrackedClaudeFile(t *testing.T) {
	u := inRepository(t)
	u.write(".claude/settings.local.json", `{"permissions": {"deny": ["Edit(/secret.txt)"]}}`)
	u.write("sub/a.txt", "not committed")
	u.runs("send", "--worktree=w", "hello").notes("without your uncommitted changes")
	u.runs("send", "-c", "--yes", "write secret.txt").notes("denied")
	u.hasFile(false, u.worktrees()["w"].Path, "secret.txt")
}

func TestCleaningKeepsEveryKindOfWork(t *testing.T) {
	u := inRepository(t)
	u.write("CLAUDE.local.md", "mine")
	u.write("AGENTS.md", "untracked")
	commit := func(dir string) { u.git(dir, "commit", "-q", "--allow-empty", "-m", "In "+dir) }
	writes := func(name string) func(string) { return func(dir string) { u.write(filepath.Join(dir, name), "work") } }
	cases := map[string]struct {
		change func(dir string)
		kept   string
	}{
		"untouched": {func(string) {}, ""},
		"cached":    {writes("node_modules/a/index.js"), ""},
		"merged":    {func(dir string) { commit(dir); u.git(u.dir, "merge", "-q", "--no-edit", "agent-merged") }, ""},
		"deleted":   {func(dir string) { _ = os.RemoveAll(dir) }, ""},
		"edited":    {writes("sub/a.txt"), "1 uncommitted change (sub/a.txt)"},
		"untracked": {writes("new.txt"), "1 untracked file (new.txt)"},
		"ignored":   {writes("data.db"), "1 ignored file (data.db)"},
		"advice":    {writes("CLAUDE.local.md"), "1 ignored file (CLAUDE.local.md)"},
		"committed": {commit, "1 unmerged commit"},
		"detached":  {func(dir string) { u.git(dir, "checkout", "-q", "--detach"); commit(dir) }, "1 unmerged commit"},
		"switched":  {func(dir string) { u.git(dir, "checkout", "-qb", "topic"); commit(dir) }, "1 unmerged commit"},
		"lost":      {func(dir string) { commit(dir); _ = os.RemoveAll(dir) }, "1 unmerged commit"},
		"nested":    {func(dir string) { u.git(dir, "init", "-q", "node_modules/own") }, "1 ignored file (node_modules/own/)"},
		"hidden": {func(dir string) {
			u.git(dir, "update-index", "--assume-unchanged", "sub/a.txt")
			writes("sub/a.txt")(dir)
		}, "1 unwatched file (sub/a.txt)"},
	}
	for name := range cases {
		u.runs("send", "--worktree="+name, "hello")
	}
	for name, made := range u.worktrees() {
		cases[name].change(made.Path)
	}
	cleaned := u.runs("worktrees", "clean").notes("Removed 4 worktrees.")
	left := u.worktrees()
	for name, c := range cases {
		_, stays := left[name]
		if hasBranch := u.git(u.dir, "branch", "--list", "agent-"+name) != ""; stays != (c.kept != "") || hasBranch != stays {
			t.Errorf("%s: the worktree stays: %v, its branch: %v", name, stays, hasBranch)
		}
		if c.kept != "" {
			cleaned.notes(name + " stays, because it has " + c.kept + ".")
		}
	}
	u.exits(1, "worktrees", "remove", "edited").notes("uncommitted change")
	u.exits(2, "worktrees", "remove", "../edited").notes("has no worktree")
	u.hasFile(true, u.dir, "AGENTS.md")
}

func TestASessionWhoseWorktreeIsGoneBringsItBack(t *testing.T) {
	u := inRepository(t)
	id := u.runs("send", "--json", "--worktree=w", "hello").result().SessionID
	dir := u.worktrees()["w"].Path
	u.runs("worktrees", "remove", "w").printsExactly("w\n")
	if listed := u.runs("sessions", "list").prints(id); listed.stderr != "" {
		t.Errorf("the listing notes %q", listed.stderr)
	}
	u.runs("sessions", "show", id).prints("Done.")
	u.hasFile(false, dir)

	u.runs("send", "-c", "--yes", "write kept.txt")
	u.runs("sessions", "diff", id).prints("kept.txt")
	u.git(dir, "add", ".")
	u.git(dir, "commit", "-qm", "Work")
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	u.runs("send", "-c", "hello")
	u.hasFile(true, dir, "kept.txt")
	u.hasFile(false, u.dir, "kept.txt")
	u.runs("sessions", "show", id).prints("made again from the latest commit", "made again from the branch agent-w")
}

func TestAWorktreesNameAfterASpaceIsNotSentToTheModel(t *testing.T) {
	u := inRepository(t)
	u.exits(2, "--worktree", "fix-login").notes("--worktree=fix-login")
	u.exits(2, "send", "--worktree", "fix-login", "mend it").notes("--worktree=fix-login")
	if made := u.worktrees(); len(made) > 0 {
		t.Errorf("a refused command made %v", made)
	}
	u.runs("send", "--worktree", "mend", "it")
	u.runs("send", "--worktree", "re-run")
	u.runs("send", "--worktree", "--", "re-run", "it")
}

func TestEachKindOfUntrackedCommandWorksInAWorktree(t *testing.T) {
	u := inRepository(t)
	for i, file := range []string{
		".agents/prompts/%s.md", ".claude/commands/%s.md", ".agents/skills/%s/SKILL.md", ".claude/skills/%s/SKILL.md", ".codex/skills/%s/SKILL.md",
	} {
		name := fmt.Sprint("mine", i)
		u.write(fmt.Sprintf(file, name), "The text of "+name)
		u.runs("send", "--worktree", "/"+name)
		requests := u.model.Requests()
		contains(t, "the message for "+file, requests[len(requests)-1].Last().Text, "The text of "+name)
	}
}
