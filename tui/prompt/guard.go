package prompt

import (
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
)

const (
	// TypingPause is how long the user must have stopped typing before a key can answer a prompt.
	TypingPause = 700 * time.Millisecond
	// ThinkingPause is how long a draft with text in it keeps the focus from a question.
	ThinkingPause = 2 * time.Second
	// RepeatGap is how soon after a key another one counts as a double press or as the key being held.
	RepeatGap = 400 * time.Millisecond
)

// Guard tells a deliberate answer from a key that was meant for something else, by
// the times of earlier keys. It belongs to the keyboard, and so outlasts a Panel.
type Guard struct {
	typed     time.Time // the last key or paste that was not for a prompt
	answered  time.Time // the last answer, or the last repeat of its key
	abandoned time.Time // when a half-answered prompt closed, or the last key that was still meant for it
	withdrawn time.Time // when an approval was closed from elsewhere, perhaps just before the user's answer
	denied    time.Time // the last Esc that denied a call of the session on the screen
}

// Typed records a key or a paste that was not for a prompt.
func (g *Guard) Typed(now time.Time) { g.typed = now }

// DropsKey reports whether a key must reach nothing at all: it was meant for a prompt that has just
// closed, or it repeats the Enter that answered one. Ctrl+Y is let through, to bring the abandoned
// text back. So is Esc, unless an approval is open, which it would deny.
func (g *Guard) DropsKey(key *tcell.EventKey, approvalOpen bool) bool {
	now, exempt := key.When(), key.Key() == tcell.KeyCtrlY || key.Key() == tcell.KeyEsc && !approvalOpen
	return !exempt && g.DropsLateInput(now) || edit.IsEnter(key) && g.dropsRepeat(now)
}

// DropsLateInput reports whether input at this time was still meant for a prompt that
// has closed. If so the pause starts again, so that all the rest of a sentence is dropped.
func (g *Guard) DropsLateInput(now time.Time) bool {
	late := now.Before(g.abandoned.Add(TypingPause))
	if late {
		g.abandoned = now
	}
	return late
}

// dropsRepeat reports whether a key at this time repeats the last answer.
// If so the gap starts again, so that a held key never gets through.
func (g *Guard) dropsRepeat(now time.Time) bool {
	repeats := g.answered.After(g.typed) && now.Before(g.answered.Add(RepeatGap))
	if repeats {
		g.answered = now
	}
	return repeats
}

func (g *Guard) typing(now time.Time) bool { return now.Before(g.typed.Add(TypingPause)) }

// armedAt is the time from which a key may answer.
func (g *Guard) armedAt() time.Time {
	at := g.typed.Add(TypingPause)
	if g.answered.After(g.typed) {
		at = g.answered.Add(RepeatGap)
	}
	return slices.MaxFunc([]time.Time{at, g.abandoned.Add(TypingPause), g.withdrawn.Add(RepeatGap)}, time.Time.Compare)
}
