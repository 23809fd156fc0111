package tui

import (
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/checkpoint"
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

// twoCommands has had one prompt create a.txt and b.txt with a command, and a second add to a.txt.
func twoCommands(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := prepare(t, runs("echo one > a.txt; echo extra > b.txt; chmod +x b.txt"), says("Made."), runs("echo two >> a.txt"), says("Changed."))
	u.agent.Yes = true
	u.Start().Asks("make it", "2 files changed, +2 -0")
	u.Asks("change it", "1 file changed, +1 -0")
	return u
}

func TestDiffStepsThroughTheTurnsAndRevertsAFile(t *testing.T) {
	u := twoCommands(t)
	u.Submit("/diff")
	u.Sees("2 files changed in this session", "a.txt  +2 -0  new", "b.txt  +1 -0  new, made executable")
	u.Press(tcell.KeyRight)
	u.Sees("2 files changed by “make it” (1 of 2)", "a.txt  +1 -0  new")
	u.Type("r")
	u.Sees("Revert which file?")
	u.Submit("b.txt")
	u.Sees("Revert b.txt", "will be deleted")
	u.Confirms("Revert the file", 1)
	u.Sees("Restored b.txt", "/rewind can undo this")
	u.Holds("a.txt", "one\ntwo\n")
	u.Holds("b.txt", "")

	u.Submit("/diff turn")
	u.Sees("1 file changed by “change it” (2 of 2)", "a.txt  +1 -0")
}

func TestDiffOffersNoRevertThatWouldLoseTheUsersEdit(t *testing.T) {
	u := twoCommands(t)
	u.WriteFile("a.txt", "one\nmine\n")
	u.Submit("/diff turn")
	u.Sees("(2 of 2)")
	u.Type("r")
	u.Press(tcell.KeyEnter)
	u.Sees("Revert a.txt", "cannot be restored", "Cancel")
	u.SeesNo("Revert the file")
}

func TestARewindIsUndone(t *testing.T) {
	u := twoCommands(t)
	u.Submit("/rewind")
	u.Press(tcell.KeyEnter)
	u.Confirms("Rewind the conversation and the files", 1)
	u.HasDraft("change it")
	u.SeesNo("Changed.")
	u.Holds("a.txt", "one\n")

	u.Press(tcell.KeyCtrlU)
	u.Submit("/rewind")
	u.Sees("❯ Undo: Rewound the conversation, and restored a.txt")
	u.Press(tcell.KeyEnter)
	u.Sees("what the rewind took away comes back", "two")
	u.Confirms("Undo the rewind", 1)
	u.Sees("Undid the rewind, and restored a.txt", "Changed.")
	u.Holds("a.txt", "one\ntwo\n")
}
