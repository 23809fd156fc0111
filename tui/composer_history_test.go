package tui

import (
	"slices"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
)

// SeesDraft waits for a composer that shows text.
func (u *user) SeesDraft(text string) {
	u.t.Helper()
	u.Sees("─\n› " + text + "\n─")
}

// withHistory starts a terminal in a workspace where another session has had prompts.
func withHistory(t *testing.T, prompts ...string) *user {
	t.Helper()
	t.Parallel()
	u := prepare(t, says("Done."))
	other, err := u.host.Open(t.Context(), session.Open{})
	u.must(err)
	for _, prompt := range prompts {
		u.must(session.Do(t.Context(), other, session.Remember{Text: prompt}))
	}
	return u.Start()
}

func TestUpRecallsPromptsAndKeepsTheDraft(t *testing.T) {
	u := withHistory(t, "oldest", "two\nrows")
	u.Submit("newest")
	u.Sees("Done.", idleHint)
	u.Type("un\nsent")
	u.Press(tcell.KeyUp, tcell.KeyUp)
	u.SeesDraft("newest")
	u.Press(tcell.KeyUp, tcell.KeyUp, tcell.KeyUp)
	u.SeesDraft("oldest")
	u.HasDraft("un\nsent")
	u.Press(tcell.KeyDown, tcell.KeyDown, tcell.KeyDown)
	u.SeesDraft("un\n  sent")
}

func TestTheDraftOutlivesARecalledPromptThatIsEditedAndSent(t *testing.T) {
	u := withHistory(t, "run the tests")
	u.Type("unsent")
	u.Press(tcell.KeyUp)
	u.Type(" again")
	u.HasDraft("run the tests again")
	if history := call(u, session.ReadHistory{}); !slices.Contains(history, "unsent") {
		t.Errorf("a crash would lose the draft: the history is %q", history)
	}
	u.Press(tcell.KeyEnter)
	u.Sees("Done.")
	u.SeesDraft("unsent")
	u.HasDraft("unsent")
}

func TestCtrlRSearchesTheHistory(t *testing.T) {
	u := withHistory(t, "Fix the parser", "write docs", "fix the lexer")
	u.Type("unsent")
	u.Press(tcell.KeyCtrlR)
	u.Type("zz")
	u.Sees("No earlier prompt matches")
	u.Press(tcell.KeyCtrlC)
	u.SeesDraft("unsent")
	u.Press(tcell.KeyCtrlR)
	u.Type("fix")
	u.Sees("❯ fix the lexer\n  Fix the parser\n─", "› fix\n")
	u.Press(tcell.KeyCtrlR, tcell.KeyEnter)
	u.SeesDraft("Fix the parser")
	u.HasDraft("unsent")
}
