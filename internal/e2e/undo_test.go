//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func shellCall(command string) args { return args{"command": command} }

func runsCommand(command string) model.Script { return model.Calls("shell", shellCall(command)) }

// snapshotOf maps each path in a folder to its mode and its content.
func snapshotOf(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			data, _ := os.ReadFile(path)
			tree[strings.TrimPrefix(path, dir)] = info.Mode().String() + string(data)
		}
		return err
	}))
	return tree
}

func requireSnapshot(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	if got := snapshotOf(t, dir); !maps.Equal(got, want) {
		t.Fatalf("the folder holds %.2000q, not %.2000q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// diffOf returns a session's patch.
func (w *world) diffOf(id string) string {
	w.t.Helper()
	return w.Run("sessions", "diff", id).Stdout.String()
}

// ChooseInRewind picks an item of /rewind by its name, and then the first choice, which must be the one given.
func (term *terminal) ChooseInRewind(item, choice string) *terminal {
	term.t.Helper()
	term.Press("C-u").Submit("/rewind").Sees("Rewind to before which prompt?").Type(item).Sees("❯ " + item).Press("Enter")
	return term.Sees("❯ Cancel").Press("Down").Sees("❯ " + choice).Press("Enter")
}

func TestASessionsPatchAppliesAndOneRewindRestoresTheTree(t *testing.T) {
	t.Parallel()
	git := need.Program(t, "git")
	w := newWorld(t, runsCommand(`printf 'caf\351\r\n' >> latin; printf '\0\1' > 'odd name'; rm gone; chmod +x script`).Says("Done."))
	original := t.TempDir()
	for _, name := range []string{"latin", "gone", "script"} {
		w.Write(name, []byte(name+"\n"))
		check(t, os.WriteFile(filepath.Join(original, name), []byte(name+"\n"), 0o644))
	}
	before := snapshotOf(t, w.dir)
	result := w.Run("send", "--yes", "--json", "change them").Result()
	equal(t, "changed_files", strings.Join(result.ChangedFiles, ","), "gone,latin,odd name,script")
	after := snapshotOf(t, w.dir)
	w.Run("sessions", "show", result.SessionID).Prints("4 files changed, +1 -1")

	term := w.StartTUI("-c").Sees("4 files changed, +1 -1")
	apply := exec.Command(git, "apply")
	apply.Dir, apply.Env, apply.Stdin = original, w.env, strings.NewReader(w.diffOf(result.SessionID)) // The terminal owns the session.
	check(t, apply.Run())
	requireSnapshot(t, original, after)

	term.ChooseInRewind("change them", "Rewind the conversation and the files").Sees("/rewind can undo this")
	requireSnapshot(t, w.dir, before)
	term.ChooseInRewind("Undo", "Undo the rewind").Sees("Undid the rewind", "Done.").Quit()
	requireSnapshot(t, w.dir, after)
}

func TestTheTurnsLastLineIsOnStderrAndOnThePage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand("seq 3 > a").Says("Done."))
	sent := w.Run("send", "--yes", "count")
	equal(t, "stdout", sent.Stdout.String(), "Done.\n")
	requireInOrder(t, sent.Stderr.String(), "1 file changed, +3 -0\n")
	w.OpenCompanion().Sees("Done.", "1 file changed, +3 -0")
}

func TestSecretsStayOutOfTheCheckpoints(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand("for f in .env .ssh/id private/a public; do cat $f $f > twice; mv twice $f; done").Says("Done."))
	w.Configure(`permissions.deny = ["read(private/**)"]`)
	w.Write(".env", []byte("marker-of-env\n"))
	w.Setenv("HOME=" + w.dir)
	w.Write(".ssh/id", []byte("marker-of-ssh\n"))
	w.Write("private/a", []byte("marker-of-private\n"))
	w.Write("public", []byte("plain\n"))
	result := w.Run("send", "--yes", "--allow", "read(.env)", "--json", "double them").Result()
	equal(t, "changed_files", strings.Join(result.ChangedFiles, ","), "public")

	diff := w.Run("sessions", "diff", result.SessionID)
	requireInOrder(t, diff.Stderr.String(), ".env (secret)", ".ssh/id (secret)", "private/a (secret)")
	equal(t, "a secret in the patch", strings.Contains(diff.Stdout.String(), "marker-of"), false)
	equal(t, "the agent's files that hold a secret", strings.Join(w.FilesHolding("marker-of"), " "), "")
}

func TestAKilledTurnKeepsItsChangesApartFromTheUsers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand("echo agent > a").Hangs("thinking").Calls("shell", args{"command": "echo half > b; sleep 600"}))
	w.Start("send", "--yes", "--json", "first").Streams("thinking").Kill()
	w.Write("mine", []byte("user\n"))
	id := w.Sessions()[0]
	equal(t, "changed_files", strings.Join(only[transcript.Result](w.Journal(id))[0].ChangedFiles, ","), "a")

	second := w.Start("send", "--yes", "-c", "second")
	waitForText(t, func() string {
		data, _ := os.ReadFile(filepath.Join(w.dir, "b"))
		return string(data)
	}, "half")
	second.Kill()
	patch := w.Run("-C", t.TempDir(), "sessions", "diff", id).Stdout.String()
	requireInOrder(t, patch, "+agent", "+half")
	equal(t, "the user's file in the patch", strings.Contains(patch, "mine"), false)
}

// Wherever the kill lands, before the last file or after it, each file must be whole and the rewind can be undone.
func TestAKillDuringARestoreLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand(`for f in f*; do echo more >> $f; done; rm first`).Says("Done."))
	for i := range 200 {
		w.Write(fmt.Sprint("f", i), fmt.Appendln(nil, i))
	}
	w.Write("first", []byte("first\n"))
	before := snapshotOf(t, w.dir)
	w.Run("send", "--yes", "extend them")
	after := snapshotOf(t, w.dir)

	term := w.StartTUI("-c").ChooseInRewind("extend", "Rewind the conversation and the files")
	eventually(t, func() string {
		if !bytes.Equal(contentOf(t, filepath.Join(w.dir, "f0")), []byte("0\n")) {
			return "the restore has not begun"
		}
		return ""
	})
	term.Signal(syscall.SIGKILL).Close()
	found := snapshotOf(t, w.dir)
	for path := range before {
		if found[path] != before[path] && found[path] != after[path] {
			t.Fatalf("%s holds %q", path, found[path])
		}
	}
	w.StartTUI("-c").ChooseInRewind("Undo", "Undo the rewind").Sees("Undid the rewind", "Done.").Quit()
	requireSnapshot(t, w.dir, after)
}

func TestCheckpointsFollowASessionsCopiesAndGoWithTheLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t, runsCommand("echo made > a").Says("Done."))
	id := w.Run("send", "--yes", "--json", "make it").Result().SessionID
	patch := w.diffOf(id)
	requireInOrder(t, patch, "+made")
	file := filepath.Join(t.TempDir(), "backup")
	w.Run("sessions", "backup", id, file)

	for _, duplicate := range []func() string{
		func() string { return w.Run("sessions", "import", file).Line() },
		func() string { return w.Run("sessions", "salvage", id).Line() },
		func() string {
			w.StartTUI("--session", id).Submit("/fork").Sees("This is a fork").Quit()
			return w.Sessions()[0]
		},
	} {
		fresh := duplicate()
		w.Run("sessions", "purge", id, "--yes")
		id = fresh
		equal(t, "the copy's patch", w.diffOf(id), patch)
	}

	old := w.dir
	w.dir = filepath.Join(t.TempDir(), "renamed")
	check(t, os.Rename(old, w.dir))
	w.Run("sessions", "adopt", id)
	w.Run("sessions", "trash", id)
	w.Run("sessions", "restore", id)
	equal(t, "the adopted session's patch", w.diffOf(id), patch)

	w.Run("sessions", "prune", "--older-than", "1ns", "--yes")
	stores, err := filepath.Glob(filepath.Join(w.home, "checkpoints", "*", "*"))
	check(t, err)
	equal(t, "what is left of the checkpoints", strings.Join(stores, " "), "")

	diff := w.Run("sessions", "diff", w.Run("sessions", "import", file).Line())
	requireInOrder(t, diff.Stderr.String(), "Some checkpoints are missing")
}

func TestADemosCheckpointsGoWithItsSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	for range 2 {
		result := w.Run("send", "--demo", "--yes", "--json").Result()
		equal(t, "whether the demo changed a file", len(result.ChangedFiles) > 0, true)
		holders, err := filepath.Glob(filepath.Join(w.home, "checkpoints", "*", "holders", "*"))
		check(t, err)
		equal(t, "the number of sessions with checkpoints", len(holders), 1)
	}
}

func TestThePatchOfASubfolderSaysHowToApplyIt(t *testing.T) {
	t.Parallel()
	git := need.Program(t, "git")
	w := newWorld(t, runsCommand("echo new > a").Says("Done."))
	w.dir = filepath.Join(w.dir, "pkg")
	check(t, os.Mkdir(w.dir, 0o755))
	check(t, exec.Command(git, "init", filepath.Dir(w.dir)).Run())
	patch := w.Run("sessions", "diff", w.Run("send", "--yes", "--json", "add it").Result().SessionID)
	requireInOrder(t, patch.Stderr.String(), "--directory=pkg")

	revert := exec.Command(git, "apply", "--reverse", "--directory=pkg")
	revert.Dir, revert.Env, revert.Stdin = w.dir, w.env, strings.NewReader(patch.Stdout.String())
	check(t, revert.Run())
	requireSnapshot(t, w.dir, nil)
}
