package tui

import (
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"agent/internal/host"
	"agent/internal/transcript"
)

func TestEachNewlineKeyAddsALine(t *testing.T) {
	u := startTUI(t, says("Got it."))
	u.Type("one\ntwo")
	u.screen.InjectKey(tcell.KeyEnter, 0, tcell.ModShift)
	u.Type("three")
	u.screen.InjectKey(tcell.KeyEnter, 0, tcell.ModAlt)
	u.Type("four")
	u.screen.InjectKey(tcell.KeyRune, 'm', tcell.ModAlt|tcell.ModCtrl)
	u.Type("five")
	u.Sees("› one\n  two\n  three\n  four\n  five\n─")
	u.Press(tcell.KeyEnter)
	u.Sees("Got it.")
	if sent := recorded[transcript.User](u); len(sent) != 1 || sent[0].Text != "one\ntwo\nthree\nfour\nfive" {
		t.Errorf("sent %+v", sent)
	}
}

func TestAPasteKeepsItsLinesAndNeverSubmits(t *testing.T) {
	u := startTUI(t)
	u.Paste("lf\n\ncr\rcrlf\r\n\ttab\r")
	u.HasDraft("lf\n\ncr\ncrlf\n\ttab\n")
	if sent := recorded[transcript.User](u); len(sent) > 0 {
		t.Errorf("sent %+v", sent)
	}
}

func TestTheDraftOutlivesTheTerminal(t *testing.T) {
	u := startTUI(t)
	u.Type("not finished")
	u.HasDraft("not finished")
	u.cancel()
	u.must(u.Ends())
	u.Start().Sees("› not finished")
}

func TestARefusedMessageStaysInTheComposer(t *testing.T) {
	t.Parallel()
	u, huge := prepare(t), strings.Repeat("x", host.MaxPrompt)
	u.session.SaveDraft(huge)
	u.Start().Submit(" end")
	u.Sees("the text is larger than", "end\n─")
	if u.session.Draft() != huge+" end" {
		t.Error("the saved draft has changed")
	}
}

func TestEditingKeys(t *testing.T) {
	for name, test := range map[string]struct {
		text string
		keys []tcell.Key
		want string // with | at the cursor
	}{
		"a joined emoji is one glyph": {"a👩‍👩‍👧", []tcell.Key{tcell.KeyBackspace}, "a|"},
		"a word is killed and yanked": {"one two ", []tcell.Key{tcell.KeyCtrlW, tcell.KeyHome, tcell.KeyCtrlY}, "two |one "},
		"a line is killed backwards":  {"one\ntwo", []tcell.Key{tcell.KeyLeft, tcell.KeyCtrlU}, "one\n|o"},
		"up keeps the column":         {"漢字漢\nabcd", []tcell.Key{tcell.KeyUp}, "漢字|漢\nabcd"},
		"up moves within a long line": {"aaaa bbbb cc", []tcell.Key{tcell.KeyUp}, "aa|aa bbbb cc"},
		"down stops at a line's end":  {"a\nb\nlong", []tcell.Key{tcell.KeyUp, tcell.KeyUp, tcell.KeyDown}, "a\nb|\nlong"},
		"nothing is beyond the ends":  {"", []tcell.Key{tcell.KeyLeft, tcell.KeyDelete, tcell.KeyCtrlK, tcell.KeyDown}, "|"},
	} {
		c := newWindow(&transcript.Fold{}).composer
		c.SetRect(0, 0, 13, 5)
		c.set(test.text)
		for _, key := range test.keys {
			c.edit(tcell.NewEventKey(key, 0, tcell.ModNone))
		}
		if got := c.text[:c.cursor] + "|" + c.text[c.cursor:]; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnInterruptPausesTheQueueUntilEnter(t *testing.T) {
	u := startTUI(t, stalls("Thinking"), says("On to the second."))
	u.Submit("first")
	u.Submit("second")
	u.Submit("third")
	u.Sees("Thinking", "2 queued", "› second", "› third")
	u.Press(tcell.KeyEsc)
	u.Sees("… interrupted", "2 queued · paused")
	u.Press(tcell.KeyUp)
	u.HasDraft("third")
	u.Sees("1 queued · paused")
	u.Press(tcell.KeyCtrlC, tcell.KeyEnter)
	u.Sees("On to the second.")
	u.SeesNo("queued")
}

func TestOnlyAKnownCommandIsRunAndAPathIsAMessage(t *testing.T) {
	u := startTUI(t, says("Looking."))
	u.Submit("/hlep")
	u.Sees("/hlep is not a command")
	u.HasDraft("/hlep")
	u.Press(tcell.KeyCtrlC)
	u.Submit("/help")
	u.Sees("Keys and commands", "Ctrl+J")
	u.Press(tcell.KeyEnd)
	u.Sees("/compact", "/companion", "/quit", "Esc to go back")
	u.Press(tcell.KeyEsc)
	u.Submit("/etc/hosts is broken")
	u.Sees("› /etc/hosts is broken", "Looking.")
	u.SeesNo("/compact")
}

func TestCompactCanBeCancelledAndRepeated(t *testing.T) {
	u := startTUI(t, says("A long answer."), stalls(""), says("We said hello."))
	u.Submit("/compact")
	u.Sees("there is nothing to compact")
	u.Submit("hello")
	u.Sees("A long answer.", idleHint)
	u.Submit("/compact")
	u.Sees("Compacting 1s · Esc to cancel")
	u.Press(tcell.KeyEsc)
	u.Sees("Compaction cancelled", "A long answer.")
	u.Submit("/compact")
	u.Sees("Summary of earlier context", "We said hello.")
	u.SeesNo("A long answer.")
}
