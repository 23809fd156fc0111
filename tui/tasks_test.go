package tui

import (
	"testing"

	"github.com/gdamore/tcell/v2"
)

func TestASubagentIsWatchedWhileItWorks(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	u := prepare(t,
		calls("task", args{"name": "scout", "prompt": "Find the notes."}),
		calls("read", args{"path": "notes.txt"}),
		after(gate, calls("task", args{"name": "digger", "prompt": "Dig deeper."})),
		runs("echo dug"), says("Nothing below."), says("They are in notes.txt."), says("All done."))
	u.WriteFile("notes.txt", "the secret of the notes\n")
	u.Start().Submit("go")
	u.Sees("● task scout", "│ 1 call")
	u.Submit("/tasks")
	u.Sees("❯ ● scout", "subagent · running · 1 call")
	u.Press(tcell.KeyEnter)
	u.Sees("Subagent scout · running", "› Find the notes.", "✓ read notes.txt")
	u.Press(tcell.KeyUp, tcell.KeyEnter)
	u.Sees("the secret of the notes")

	close(gate)
	u.Sees("● task digger", "waiting for approval", "Tab to answer")
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	u.Sees("Subagent digger", "› Dig deeper.", "? shell echo dug")
	u.Press(tcell.KeyTab)
	u.Allow("digger", "$ echo dug")
	u.Sees("Subagent digger · done", "Nothing below.")
	u.Press(tcell.KeyEsc)
	u.Sees("Subagent scout · done", "They are in notes.txt.")
	u.Press(tcell.KeyEsc)
	u.Sees("✓ digger", "❯ ✓ scout")
	u.Press(tcell.KeyEsc)
	u.Sees("✓ task scout · 2 calls", "All done.")

	u.Press(tcell.KeyF6, tcell.KeyEnter)
	u.Sees("Subagent scout", "✓ task digger")
}

func TestAJobIsListedAndStopped(t *testing.T) {
	u := startTUI(t, calls("shell", args{"command": "sleep 600", "background": true}), calls("job", args{}), says("It runs."))
	u.Submit("go")
	u.Allow("sleep 600")
	u.Sees("✓ job list", "(running) sleep 600", "It runs.")
	u.Submit("/tasks")
	u.Sees("● sleep 600", "running")
	u.Press(tcell.KeyCtrlX)
	u.Sees("⊘ sleep 600", "stopped")
}

func TestATodoCardIsAChecklist(t *testing.T) {
	u := startTUI(t, calls("todo", args{"items": []args{
		{"text": "Read it", "status": "completed"}, {"text": "Mend it", "status": "in_progress"}, {"text": "Test it", "status": "pending"},
	}}), says("Planned."))
	u.Submit("go")
	u.Sees("✓ todo · 1 of 3 done\n  │ ✓ Read it\n  │ ▸ Mend it\n  │ ○ Test it\n")
}
