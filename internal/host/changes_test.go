package host_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent/internal/checkpoint"
	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// checkpoints is the store of one workspace, with the folder that holds it.
type checkpoints struct {
	dir    string
	states *checkpoint.Store
}

func newCheckpoints(t testing.TB, workspace string, sessions *store.Store) checkpoints {
	dir := t.TempDir()
	return checkpoints{dir, checkpoint.Open(checkpoint.Options{Dir: dir, Workspace: workspace, HoldsSecret: sessions.HoldsKey})}
}

func (c checkpoints) Of(workspace string) (string, *checkpoint.Store) { return workspace, c.states }
func (c checkpoints) Release(id string) error                         { return checkpoint.Release(c.dir, id) }

func withoutCheckpoints(r *rig) { r.options.Workspace.Checkpoints = nil }

// worker takes "edit PATH OLD NEW", "write PATH CONTENT" and "read PATH" as prompts, and runs any other as a command.
var worker = modeltest.Answers(func(req modeltest.Request) modeltest.Step {
	last := req.Last()
	if last.Role != "user" {
		return modeltest.Step{Text: "ok"}
	}
	line := last.Text[strings.LastIndexByte(last.Text, '\n')+1:]
	switch words := strings.Fields(line); words[0] {
	case "edit":
		return calling("edit", args{"path": words[1], "old_string": words[2], "new_string": words[3]})
	case "write":
		return calling("write", args{"path": words[1], "content": words[2] + "\n"})
	case "read":
		return calling("read", args{"path": words[1]})
	}
	return calling("shell", args{"command": line})
})

// poem has lines far enough apart for changes to merge.
const poem = "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n"

// replace edits a file as the user would.
func (r *rig) replace(name, old, fresh string) {
	r.Helper()
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	r.contains(string(data), old)
	r.write(name, []byte(strings.Replace(string(data), old, fresh, 1)))
}

func (r *rig) tree() map[string]string { return r.treeOf(r.agent.Workspace) }

// treeOf maps each path in a folder to its mode and its content.
func (r *rig) treeOf(dir string) map[string]string {
	r.Helper()
	tree := map[string]string{}
	r.must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			data, _ := os.ReadFile(path)
			target, _ := os.Readlink(path)
			tree[strings.TrimPrefix(path, dir)] = info.Mode().String() + target + string(data)
		}
		return err
	}))
	return tree
}

func (r *rig) patch() (text, caveats string) {
	r.Helper()
	patch, err := session.Call(r.ctx, r.unopened(), session.ReadPatch{})
	r.must(err)
	return string(patch.Data), strings.Join(patch.Caveats, "\n")
}

// undoRewind goes back to before the last rewind.
func (r *rig) undoRewind() {
	r.Helper()
	rewinds, err := session.Call(r.ctx, r.session, session.ReadRewinds{})
	r.must(err)
	r.must(r.do(session.Rewind{To: rewinds.Records[len(rewinds.Records)-1].Seq, Conversation: true, Files: true}))
	span, err := session.Call(r.ctx, r.unopened(), session.ReadSpan{Before: session.End, Entries: 1000})
	r.must(err)
	r.equal(span.Fold().Entries, r.fold().Entries)
}

func TestWhatACommandDidIsListedPatchedRewoundAndRedone(t *testing.T) {
	git := need.Program(t, "git")
	r := start(t, worker, yes)
	for _, name := range []string{"changed", "gone", "script", "turns"} {
		r.write(name, []byte(name+"\n"))
	}
	before, elsewhere := r.tree(), t.TempDir()
	r.must(exec.Command("cp", "-Rp", r.agent.Workspace+"/.", elsewhere).Run())

	result := r.run("echo more >> changed; rm gone turns; chmod +x script; mkdir turns; echo new > turns/inner; ln -s changed link")
	r.equal(result.ChangedFiles, []string{"changed", "gone", "link", "script", "turns", "turns/inner"})
	r.equal(result.Summary(), "6 files changed, +3 -2")
	after := r.tree()
	changes, err := session.Call(r.ctx, r.session, session.ReadChanges{})
	r.must(err)
	r.equal([]any{changes.Files[1].Deleted, changes.Files[2].Remark, changes.Files[3].Remark}, []any{true, "a symbolic link", "made executable"})

	patch, _ := r.patch()
	apply := exec.Command(git, "apply")
	apply.Dir, apply.Stdin, apply.Env = elsewhere, strings.NewReader(patch), []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(elsewhere)}
	r.must(apply.Run())
	r.equal(r.treeOf(elsewhere), after)

	r.rewinds(0, both)
	r.equal(r.tree(), before)
	patch, _ = r.patch()
	r.equal(patch, "")
	r.undoRewind()
	r.equal(r.tree(), after)
	r.undoRewind()
	r.equal(r.tree(), before)
}

func TestATurnThatOnlyReadsTakesNoCheckpoint(t *testing.T) {
	r := start(t, worker, yes)
	r.write("a", []byte("text"))
	r.equal(r.run("read a").ChangedFiles, []string{})
	stores, err := os.ReadDir(r.options.Workspace.Checkpoints.(checkpoints).dir)
	r.must(err)
	r.equal(len(stores), 0)
}

func TestTheUsersEditsAreInNoDiffAndSurviveARewind(t *testing.T) {
	for name, ignored := range map[string]string{"in a checkpoint": "other", "in an ignored file": "poem"} {
		t.Run(name, func(t *testing.T) {
			r := start(t, worker, yes)
			r.write(".gitignore", []byte(ignored+"\n"))
			r.write("poem", []byte(poem))
			r.run("edit poem one ONE")
			r.replace("poem", "five", "mine")
			r.must(r.do(session.Shell{Command: "echo mine > notes"}))
			r.equal(r.ends(transcript.Completed).ChangedFiles, []string{})
			r.equal(r.run("edit poem nine NINE").Summary(), "1 file changed, +1 -1")
			r.write("later", []byte("mine\n"))

			patch, _ := r.patch()
			r.contains(patch, "+ONE", "+NINE")
			r.lacks(patch, "mine")
			r.rewinds(0, both)
			r.holds("poem", strings.Replace(poem, "five", "mine", 1))
			r.holds("notes", "mine\n")
			r.holds("later", "mine\n")
			r.undoRewind()
			r.holds("poem", strings.NewReplacer("one", "ONE", "five", "mine", "nine", "NINE").Replace(poem))
		})
	}
}

func TestAChangeThatBuildsOnTheUsersIsShownWithoutIt(t *testing.T) {
	r := start(t, worker, yes)
	r.run("echo first > a")
	r.write("poem", []byte(poem))
	r.run("edit poem five FIVE")
	patch, _ := r.patch()
	r.contains(patch, "+first", "-five\n+FIVE")
	r.lacks(patch, "+one")
	r.rewinds(0, files)
	r.holds("poem", poem)
}

func TestOneTurnsChangeToOneFileIsReverted(t *testing.T) {
	r := start(t, worker, yes)
	r.write("poem", []byte(poem))
	r.run("sed -i.old s/one/ONE/ poem")
	r.run("read poem")
	r.run("edit poem nine NINE")
	turns, err := session.Call(r.ctx, r.session, session.ReadChangedTurns{})
	r.must(err)
	r.equal(len(turns), 2)
	first := session.Scope{From: turns[0].Seq, OneTurn: true, Path: "poem"}
	changes, err := session.Call(r.ctx, r.session, session.ReadChanges{Scope: first})
	r.must(err)
	r.contains(changes.Files[0].Diff, "+ONE")
	r.lacks(changes.Files[0].Diff, "NINE")

	r.must(r.do(session.RevertFile{Scope: first}))
	r.holds("poem", strings.Replace(poem, "nine", "NINE", 1))
	r.holds("poem.old", poem)
	r.run("true")
	r.contains(string(r.lastRequest().Body), "undone changes to poem.")
}

func TestUndoingARewindBringsBackTheConversation(t *testing.T) {
	r := start(t, writer, yes)
	r.run("first")
	r.must(r.do(session.Compact{}))
	r.run("second")
	r.rewinds(0, conversation)
	r.run("detour")
	r.undoRewind()
	r.shows("summary: the summary", "user: second", "assistant: ok", "notice: Undid the rewind")
	r.restart()
	r.run("third")
	r.contains(string(r.lastRequest().Body), "the summary", "second")
	r.lacks(string(r.lastRequest().Body), "detour")

	r.rewinds(1, conversation)
	r.shows("summary: the summary", "notice: Rewound the conversation")
}

func TestAnInterruptedCommandsChangesAreKnown(t *testing.T) {
	r := start(t, worker, yes)
	r.say("echo half > a; echo started; sleep 600")
	r.contains(next[transcript.Output](r).Text, "started")
	r.must(r.do(session.Stop{}))
	r.equal(r.ends(transcript.Interrupted).ChangedFiles, []string{"a"})
	r.shows("user: echo half > a; echo started; sleep 600", "tool: interrupted", "notice: Interrupted", "notice: 1 file changed, +1 -0")
}

func TestWhatIsLeftOutIsNamedAndNeverShown(t *testing.T) {
	const key = "sk-a-long-dummy-key"
	r := start(t, worker, yes)
	r.options.Workspace.Store.Conceal([]string{key})
	r.agent.Environ = append(r.agent.Environ, "LEAKED="+key)
	r.write(".gitignore", []byte("build/\n*.log\n"))
	r.write("build/old", []byte("old"))
	result := r.run("echo $LEAKED > keys; echo logged > run.log; echo a > a")
	r.equal(result.Summary(), "1 file changed, +1 -0. Left out of the checkpoint: keys (secret), run.log (ignored)")

	outside := filepath.Join(t.TempDir(), "far")
	r.equal(len(r.run("write "+outside+" away").ChangedFiles), 1)
	patch, caveats := r.patch()
	r.lacks(patch, key, "logged", "away")
	r.contains(caveats, "keys (secret), run.log (ignored)", "build/ (ignored)", "outside the workspace")
	r.rewinds(0, files)
	_, err := os.Stat(outside)
	r.equal([]bool{os.IsNotExist(err), r.exists("a"), r.exists("run.log")}, []bool{true, false, true})
}

func TestEditsAreRewoundWhenTheCheckpointsAreMissing(t *testing.T) {
	r := start(t, worker, yes)
	r.write("poem", []byte(poem))
	r.run("edit poem one ONE")
	r.run("echo made > a")
	r.options.Workspace.Checkpoints = newCheckpoints(t, r.agent.Workspace, r.options.Workspace.Store)
	r.restart()

	patch, caveats := r.patch()
	r.contains(patch, "+ONE")
	r.contains(caveats, "Some checkpoints are missing")
	r.rewinds(0, both)
	r.holds("poem", poem)
	r.holds("a", "made\n")
}

func TestACallRunsWhenNoCheckpointCanBeTaken(t *testing.T) {
	r := start(t, worker, yes)
	dir := r.options.Workspace.Checkpoints.(checkpoints).dir
	r.must(os.Remove(dir))
	r.must(os.WriteFile(dir, nil, 0o600))
	r.equal(r.run("write a one").ChangedFiles, []string{"a"})
	r.contains(r.fold().Entries[2].Text, "may be missing from /diff and /rewind")
	r.rewinds(0, files)
	r.equal(r.exists("a"), false)
}

func TestAFileIsRewoundAcrossTurnsWithAndWithoutCheckpoints(t *testing.T) {
	r := start(t, worker, yes, withoutCheckpoints)
	r.write("poem", []byte(poem))
	r.run("edit poem one ONE")
	r.options.Workspace.Checkpoints = newCheckpoints(t, r.agent.Workspace, r.options.Workspace.Store)
	r.restart()
	r.run("echo ten >> poem")
	r.run("edit poem nine NINE")
	r.replace("poem", "five", "mine")
	after := r.tree()

	patch, caveats := r.patch()
	r.contains(patch, "+ONE", "+NINE", "+ten")
	r.equal([]any{strings.Contains(patch, "mine"), caveats}, []any{false, ""})
	r.rewinds(0, both)
	r.holds("poem", strings.Replace(poem, "five", "mine", 1))
	r.undoRewind()
	r.equal(r.tree(), after)
}

func TestASubagentsCommandCountsTowardsTheTurn(t *testing.T) {
	r := start(t, modeltest.Calls("task", args{"prompt": "make it"}).Calls("shell", args{"command": "echo made > a"}).Says("Made.").Says("ok"), yes)
	r.equal(r.run("delegate").ChangedFiles, []string{"a"})
	r.rewinds(0, both)
	r.equal(r.exists("a"), false)
	r.undoRewind()
	r.equal(len(r.fold().Subagents), 1)
}

func TestAJobsChangeAfterTheLastCallCountsTowardsTheTurn(t *testing.T) {
	release := make(chan struct{})
	job := args{"command": "until test -e go; do sleep 0.02; done; mv go late", "background": true}
	r := start(t, modeltest.Calls("shell", job).Waits(release).Says("ok"), yes, func(r *rig) { r.agent.Jobs = r.options.Workspace.Jobs })
	t.Cleanup(r.agent.Jobs.Close)
	r.say("start it")
	next[transcript.ToolResult](r)
	r.write("go", nil)
	for !r.exists("late") {
		r.must(r.ctx.Err())
		time.Sleep(time.Millisecond)
	}
	close(release)
	r.equal(r.ends(transcript.Completed).ChangedFiles, []string{"late"})
}
