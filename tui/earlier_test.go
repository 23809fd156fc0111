package tui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
)

const newest = "model test/m129"

// longSession has a delivery, a subagent and a reply, and then more entries than it opens with.
func longSession(t *testing.T, then ...turn) *user {
	t.Helper()
	t.Parallel()
	u := prepare(t, append([]turn{
		calls("task", args{"name": "scout", "prompt": "Look around."}), says("It is empty."), says("The oldest reply."),
	}, then...)...)
	call(u, session.Deliver{Text: "a keepsake"})
	u.Start().Asks("the first prompt", "The oldest reply.")
	for i := range openingEntries + 10 {
		call(u, session.Choose{Setting: transcript.Setting{Model: fmt.Sprint("test/m", i)}})
	}
	return u
}

// Reopen starts the terminal afresh on the same session.
func (u *user) Reopen(texts ...string) *user {
	u.t.Helper()
	u.cancel()
	u.must(u.Ends())
	u.Start().Sees(append(texts, idleHint)...)
	return u
}

func TestAllOfAResumedSessionIsWithinReach(t *testing.T) {
	u := longSession(t)
	u.Reopen(newest).screen.InjectKey(tcell.KeyHome, 0, tcell.ModCtrl)
	u.Sees("a keepsake", "› the first prompt")

	u.Reopen(newest).Press(tcell.KeyF6, tcell.KeyLeft)
	u.Sees("› the first prompt")

	u.Reopen(newest).Submit("/search oldest")
	u.Sees("The oldest reply.", "1 of 1")

	u.Reopen(newest).Submit("/copy")
	u.Copied("1 line", "The oldest reply.")

	u.Reopen(newest).Submit("/copy all")
	u.Sees("to the terminal's clipboard")
	if all := string(u.screen.GetClipboardData()); !strings.HasPrefix(all, "a keepsake") || strings.Count(all, "test/m") != openingEntries+10 {
		t.Fatalf("the clipboard has %q", all)
	}

	u.Reopen(newest).Submit("/tasks")
	u.Sees("✓ scout")
	u.Press(tcell.KeyEnter)
	u.Sees("Subagent scout", "It is empty.")

	u.Reopen(newest).Press(tcell.KeyCtrlO)
	if <-u.browser.shown == "" {
		t.Error("Ctrl+O did not find the delivery")
	}
}

func TestPagingUpAResumedSessionSkipsNothing(t *testing.T) {
	u := longSession(t)
	p, seen := u.Reopen(newest).Sees(newest), ""
	for !strings.Contains(p.String(), "a keepsake") {
		top := p.rows[0] + p.rows[1]
		seen += strings.Join(p.rows, " ") + " "
		u.Press(tcell.KeyPgUp)
		p = u.Until("another page", func(p picture) bool { return p.rows[0]+p.rows[1] != top })
	}
	seen += strings.Join(p.rows, " ")
	for i := range openingEntries + 10 {
		if name := fmt.Sprint("test/m", i, " "); !strings.Contains(seen, name) {
			t.Errorf("no page had %q", name)
		}
	}
}

func TestAResumedSessionIsRewoundToBeforeItsLastSpanAndACompaction(t *testing.T) {
	u := longSession(t, says("The second reply."), says("The third reply."), says("The gist."))
	u.Asks("the second prompt", "The second reply.")
	u.Asks("the third prompt", "The third reply.")
	call(u, session.Compact{})

	u.Reopen().Submit("/rewind")
	u.Sees("❯ the third prompt")
	u.Press(tcell.KeyDown, tcell.KeyEnter)
	u.Confirms("Rewind the conversation", 1)
	u.Sees("Rewound the conversation", newest)
	u.screen.InjectKey(tcell.KeyHome, 0, tcell.ModCtrl)
	u.Sees("› the first prompt", "The oldest reply.")
}
