package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/prompt"
)

func (u *user) PressAlt(key tcell.Key) { u.screen.InjectKey(key, 0, tcell.ModAlt) }

func TestReadlineKeysKillSwapAndUndo(t *testing.T) {
	u := startTUI(t)
	u.Type("open src/main.go now")
	u.Press(tcell.KeyCtrlW)
	u.PressAlt(tcell.KeyBackspace)
	u.HasDraft("open src/main.")
	u.Press(tcell.KeyCtrlW)
	u.HasDraft("open ")
	u.Press(tcell.KeyCtrlA, tcell.KeyCtrlY)
	u.HasDraft("src/main.go nowopen ")
	u.Press(tcell.KeyCtrlUnderscore, tcell.KeyCtrlUnderscore)
	u.HasDraft("open src/main.go now")
	u.Press(tcell.KeyCtrlT)
	u.HasDraft("open src/main.go nwo")
	u.Press(tcell.KeyCtrlUnderscore, tcell.KeyCtrlUnderscore)
	u.HasDraft("open src/main.go")
	u.Type("\nb")
	u.Press(tcell.KeyCtrlP)
	u.Type("1")
	u.Press(tcell.KeyCtrlN)
	u.Type("2")
	u.HasDraft("o1pen src/main.go\nb2")
}

func TestALargePasteIsAChipAndIsSentWhole(t *testing.T) {
	u, log := startTUI(t, says("Read.")), strings.Repeat("a line\n", 240)
	u.Type("see ")
	u.Paste(log)
	u.Type(" ok")
	u.Sees("› see [Pasted 240 lines] ok\n─", "Ctrl+X to unfold")
	u.HasDraft("see " + log + " ok")
	u.Press(tcell.KeyLeft, tcell.KeyLeft, tcell.KeyLeft, tcell.KeyLeft)
	u.Type("x")
	u.Sees("› see x[Pasted 240 lines] ok")
	u.Press(tcell.KeyDelete)
	u.HasDraft("see x ok")
	u.Press(tcell.KeyCtrlUnderscore, tcell.KeyCtrlX)
	u.Sees("› see xa line\n  a line")
	u.Press(tcell.KeyCtrlUnderscore, tcell.KeyEnter)
	u.Sees("Read.")
	if sent := recorded[transcript.User](u); sent[0].Text != "see x"+log+" ok" {
		t.Errorf("sent %q", sent[0].Text)
	}
}

func TestFoldsThatDoNotFitTheDraftAreCutToIt(t *testing.T) {
	t.Parallel()
	u := prepare(t)
	call(u, session.SaveDraft{Draft: session.Draft{Text: "see é" + strings.Repeat("\n", 20), Folds: [][2]int{{5, 900}, {-1, 30}}}})
	u.Start().Sees("› see [Pasted 20 lines]\n─")
}

func TestABangRunsACommandAndASpaceSendsIt(t *testing.T) {
	u := startTUI(t, says("Important indeed."))
	u.Type("!echo $((6*7))")
	u.Sees("$ !echo", "Shell · Enter runs it")
	u.Press(tcell.KeyEnter)
	u.Sees("│ 42", idleHint)
	u.Submit(" !important")
	u.Sees("Important indeed.")
	u.Paste("![a](b)")
	u.HasDraft(" ![a](b)")
	if sent := recorded[transcript.User](u); len(sent) != 2 || !sent[0].Shell || sent[1].Shell {
		t.Errorf("sent %+v", sent)
	}
}

func TestAHeldCtrlDErasesTheDraftAndDoesNotQuit(t *testing.T) {
	onOwnClock(t, func(u *user) {
		u.Type("ab")
		u.Press(tcell.KeyCtrlA)
		for range 20 {
			time.Sleep(prompt.RepeatGap / 4) // a held key, on the test's own clock
			u.Press(tcell.KeyCtrlD)
		}
		u.Type("c")
		u.HasDraft("c")
		u.Press(tcell.KeyBackspace)
		time.Sleep(prompt.RepeatGap)
		u.Press(tcell.KeyCtrlD)
		u.must(u.Ends())
	}, says("Hello."))
}
