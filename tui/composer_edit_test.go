package tui

import (
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"
	"pgregory.net/rapid"

	"agent/internal/host"
	"agent/internal/transcript"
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
	u.session.SaveDraft("see é"+strings.Repeat("\n", 20), [2]int{5, 900}, [2]int{-1, 30})
	u.Start().Sees("› see [Pasted 20 lines]\n─")
}

func TestNoKeyPutsTheCursorInAChip(t *testing.T) {
	keys := []tcell.Key{
		tcell.KeyLeft, tcell.KeyRight, tcell.KeyUp, tcell.KeyDown, tcell.KeyHome, tcell.KeyEnd, tcell.KeyBackspace, tcell.KeyDelete,
		tcell.KeyCtrlW, tcell.KeyCtrlU, tcell.KeyCtrlK, tcell.KeyCtrlY, tcell.KeyCtrlT, tcell.KeyCtrlX, tcell.KeyCtrlUnderscore,
	}
	pastes := []string{"a", " ", "\n", "\u0301", "漢 b", strings.Repeat("\n é", 12), strings.Repeat(" 漢", 2500)}
	rapid.Check(t, func(t *rapid.T) {
		c := newWindow(&transcript.Fold{}).composer
		c.SetRect(0, 0, 30, 5)
		for range 30 {
			if rapid.Bool().Draw(t, "pastes") {
				c.insertFolded(rapid.SampledFrom(pastes).Draw(t, "text"))
			}
			mod := rapid.SampledFrom([]tcell.ModMask{tcell.ModNone, tcell.ModAlt}).Draw(t, "modifier")
			c.edit(tcell.NewEventKey(rapid.SampledFrom(keys).Draw(t, "key"), 0, mod))
			c.view(30, 5)
			for _, p := range c.chips {
				if p.from < c.cursor && c.cursor < p.to || p.to > len(c.text) {
					t.Fatalf("the cursor is at %d of %d, and a chip at %v", c.cursor, len(c.text), p.extent)
				}
			}
		}
	})
}

func BenchmarkKeyAfterTheLargestPaste(b *testing.B) {
	c := newWindow(&transcript.Fold{}).composer
	c.insertFolded(strings.Repeat("a line.\n", host.MaxPrompt/8))
	for b.Loop() {
		c.edit(tcell.NewEventKey(tcell.KeyRune, 'x', tcell.ModNone))
		c.view(80, 8)
		c.edit(tcell.NewEventKey(tcell.KeyBackspace, 0, tcell.ModNone))
	}
}

func TestABangRunsACommandAndASpaceSendsIt(t *testing.T) {
	u := startTUI(t, says("Important indeed."))
	u.Type("!echo $((6*7))")
	u.Sees("$ !echo", "Shell · Enter runs it")
	u.Press(tcell.KeyEnter)
	u.Sees("42", idleHint)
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
			time.Sleep(repeatGap / 4) // a held key, on the test's own clock
			u.Press(tcell.KeyCtrlD)
		}
		u.Type("c")
		u.HasDraft("c")
		u.Press(tcell.KeyBackspace)
		time.Sleep(repeatGap)
		u.Press(tcell.KeyCtrlD)
		u.must(u.Ends())
	}, says("Hello."))
}
