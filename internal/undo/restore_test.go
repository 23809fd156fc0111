package undo

import (
	"os"
	"path/filepath"
	"testing"

	"agent/internal/checkpoint"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t Tracker) write(test *testing.T, files map[string]string) {
	test.Helper()
	for name, text := range files {
		must(test, os.WriteFile(filepath.Join(t.Workspace, name), []byte(text), 0o600))
	}
}

func (t Tracker) holds(test *testing.T, files map[string]string) {
	test.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(t.Workspace, name)); err != nil || string(got) != want {
			test.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}

// The records of killedRestore.
const prompt, rewind = 1, 4

// killedRestore returns a session whose one turn changed a, b and c, and whose rewind of that
// turn was killed when it had restored a. The user has since added a line to c.
func killedRestore(t *testing.T) Tracker {
	t.Parallel()
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	sessions := store.New(t.TempDir(), workspace)
	id, err := sessions.Create(false)
	must(t, err)
	journal, err := sessions.Open(id)
	must(t, err)
	t.Cleanup(func() { must(t, journal.Close()) })
	files := Tracker{journal, workspace, checkpoint.Open(checkpoint.Options{Dir: t.TempDir(), Workspace: workspace})}
	commit := func(body transcript.Body) {
		_, err := journal.Append(body)
		must(t, err)
	}

	files.write(t, map[string]string{"a": "old", "b": "old", "c": "old\n2\n3\n"})
	first, err := files.take("")
	must(t, err)
	commit(transcript.User{ID: "m"})
	commit(transcript.ToolStart{Checkpoint: string(first)})
	files.write(t, map[string]string{"a": "new", "b": "new", "c": "new\n2\n3\n"})
	commit(transcript.Result{Changes: files.EndTurn(prompt, false)})

	p, err := files.plan(session.Scope{From: prompt}, nil)
	must(t, err)
	must(t, files.commitPlan(transcript.Rewind{To: prompt, Conversation: true}, p))
	files.write(t, map[string]string{"a": "old", "c": "new\n2\n3\nmine\n"})
	files.RecoverRestore()
	files.RecoverRestore()
	if last := journal.Info().LastSeq; !files.RestoreIsUnfinished() || last != rewind+1 {
		t.Fatalf("the restore is not marked once as unfinished: the journal has %d records", last)
	}
	files.holds(t, map[string]string{"a": "old", "b": "new"})
	return files
}

func TestAKilledRestoreIsFinished(t *testing.T) {
	files := killedRestore(t)
	must(t, files.Restore(transcript.Rewind{To: prompt}, session.Scope{From: prompt}, nil))
	files.holds(t, map[string]string{"a": "old", "b": "old", "c": "old\n2\n3\nmine\n"})
	if files.RestoreIsUnfinished() {
		t.Error("the restore is still unfinished")
	}
}

func TestAKilledRestoreIsUndone(t *testing.T) {
	files := killedRestore(t)
	must(t, files.Restore(transcript.Rewind{To: rewind, Conversation: true}, session.Scope{From: rewind}, nil))
	files.holds(t, map[string]string{"a": "new", "b": "new", "c": "new\n2\n3\nmine\n"})
}

func TestAKilledRestoreLeavesTheUnrestoredFilesInTheDiff(t *testing.T) {
	changes, err := killedRestore(t).Changes(session.Scope{})
	must(t, err)
	if len(changes.Files) != 2 || changes.Files[0].Path != "b" || changes.Files[1].Path != "c" {
		t.Errorf("the changes are %+v", changes.Files)
	}
}
