package tui

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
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
	u, huge := prepare(t), strings.Repeat("x", session.MaxPrompt)
	call(u, session.SaveDraft{Draft: session.Draft{Text: huge}})
	u.Start().Submit(" end")
	u.Sees("the text is larger than", "end\n─")
	if u.savedDraft() != huge+" end" {
		t.Error("the saved draft has changed")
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
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, says("A long answer."), stalls(""), says("We said hello.")).StartEmpty()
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
	})
}

func TestAPasteThatWouldOverfillTheDraftIsRefused(t *testing.T) {
	t.Parallel()
	u, full := prepare(t), strings.Repeat("x", session.MaxPrompt-3)
	call(u, session.SaveDraft{Draft: session.Draft{Text: full}})
	u.Start().Paste("four")
	u.Sees("Not pasted: a message has at most 4.0 MiB")
	u.Paste("end")
	u.HasDraft(full + "end")
}
