package tui

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/e2e/need"
	"agent/internal/session"
	"agent/internal/transcript"
)

// twoEdits has had one prompt create a.txt, and a second change that and create b.txt.
func twoEdits(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	write := func(path, content string) turn { return calls("write", args{"path": path, "content": content}) }
	u := prepare(t, write("a.txt", "one\n"), says("Made."),
		calls("edit", args{"path": "a.txt", "old_string": "one", "new_string": "two"}), write("b.txt", "extra\n"), says("Changed."))
	call(u, session.SetMode{Mode: session.AcceptingEdits})
	u.Start().Asks("make it", "Made.")
	u.Asks("change it", "Changed.")
	return u
}

// Holds checks a file's content, which is "" for one that is missing.
func (u *user) Holds(name, want string) {
	u.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(u.workspace, name)); string(got) != want {
		u.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func TestRewindPreviewsAndThenTakesBackTheConversationAndTheFiles(t *testing.T) {
	u := twoEdits(t)
	call(u, session.Deliver{Text: "a keepsake"})
	u.Submit("/rewind")
	u.Sees("❯ change it", "make it")
	u.Press(tcell.KeyEnter)
	u.Sees("1 prompt goes", "Files: 2 changed", "Deliveries stay", "will be deleted", "two", "one")
	u.Confirms("Rewind the conversation and the files", 1)
	u.Sees("Rewound the conversation, and restored 2 files", "a keepsake", "Made.")
	u.SeesNo("Changed.")
	u.HasDraft("change it")
	u.Holds("a.txt", "one\n")
	u.Holds("b.txt", "")
}

func TestEscEscRewindsAndKeepsTheDraft(t *testing.T) {
	u := twoEdits(t)
	u.Type("an idea")
	first, second := tcell.NewEventKey(tcell.KeyEsc, 0, 0), tcell.NewEventKey(tcell.KeyEsc, 0, 0)
	u.Post(first)
	u.Post(second)
	u.Sees("❯ change it")
	u.Press(tcell.KeyEnter)
	u.Confirms("Rewind only the conversation", 2)
	u.HasDraft("an idea\n\nchange it")
}

func TestAHeldEnterRewindsNothing(t *testing.T) {
	u := twoEdits(t)
	u.Type("/undo")
	u.Press(tcell.KeyEnter, tcell.KeyEnter, tcell.KeyEnter, tcell.KeyEnter, tcell.KeyEnter)
	u.Type("make")
	if u.Sees("❯ make it"); len(recorded[transcript.Rewind](u)) > 0 {
		t.Error("the session was rewound")
	}
}

func TestRewindStopsAtAFileThatTheUserHasChanged(t *testing.T) {
	u := twoEdits(t)
	u.WriteFile("a.txt", "mine\n")
	u.Submit("/rewind")
	u.Press(tcell.KeyEnter)
	u.Confirms("Restore only the files", 3)
	u.Sees("Nothing has been rewound", "a.txt cannot be restored", "has since been changed")
	u.Holds("b.txt", "extra\n")
	u.Confirms("Go on, and leave 1 file as it is", 1)
	u.Sees("Restored b.txt", "Changed.")
	u.Holds("a.txt", "mine\n")
	u.Holds("b.txt", "")
}

func TestRewindLeavesAGitRepositoryAlone(t *testing.T) {
	program := need.Program(t, "git")
	u := twoEdits(t)
	for _, arguments := range [][]string{{"init"}, {"add", "a.txt"}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "a"}, {"add", "b.txt"}} {
		git := exec.CommandContext(t.Context(), program, append([]string{"-c", "maintenance.auto=false"}, arguments...)...)
		git.Dir, git.Env = u.workspace, []string{"GIT_CONFIG_NOSYSTEM=1"}
		u.must(git.Run())
	}
	state := func() map[string]string {
		files := map[string]string{}
		u.must(filepath.WalkDir(filepath.Join(u.workspace, ".git"), func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			files[path] = string(data)
			return err
		}))
		return files
	}
	before := state()
	u.Submit("/rewind")
	u.Submit("make")
	u.Sees("2 prompts go")
	u.Confirms("Rewind the conversation and the files", 1)
	u.HasDraft("make it")
	if u.Holds("a.txt", ""); !maps.Equal(before, state()) {
		t.Error(".git has changed")
	}
}

func TestDiffShowsEachFileAfterTheConversationAloneIsRewound(t *testing.T) {
	u := twoEdits(t)
	u.Submit("/rewind")
	u.Press(tcell.KeyEnter)
	u.Confirms("Rewind only the conversation", 2)
	u.HasDraft("change it")
	u.Press(tcell.KeyCtrlU)
	u.Submit("/diff")
	u.Sees("2 files changed in this session", "a.txt  +1 -0  new", "two", "b.txt", "extra")
}

func TestThereIsNoRewindWhileTheAgentWorks(t *testing.T) {
	u := startTUI(t, stalls("Busy"))
	u.Submit("/diff")
	u.Sees("have changed no file")
	u.Submit("go")
	u.Sees("Busy")
	u.Submit("/rewind")
	u.Sees("interrupt it with Esc")
}

func TestADeliveryIsPickedToViewInTheBrowser(t *testing.T) {
	u := startTUI(t)
	older := call(u, session.Deliver{Text: "the older"})
	call(u, session.Deliver{Text: "the newer"})
	u.Submit("/deliveries")
	u.Sees("❯ the newer")
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	if shown := <-u.browser.shown; shown != older.Body.(transcript.Delivery).ID {
		t.Errorf("%q was shown", shown)
	}
}
