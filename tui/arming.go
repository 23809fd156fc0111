package tui

import "time"

const (
	// typingPause is how long the user must have left the draft alone before a
	// key is taken to be meant for an approval.
	typingPause = 700 * time.Millisecond
	// thinkingPause is how long a draft with text in it keeps the focus from a question.
	thinkingPause = 2 * time.Second
	// repeatGap is how soon after an answer another key counts as its double.
	repeatGap = 400 * time.Millisecond
)

// arming tells a deliberate answer from a key that was meant for something else.
type arming struct {
	typed    time.Time // the last key or paste that went to the draft
	answered time.Time // the last answer, or the last double of it
	cutOff   time.Time // when a half-answered question closed, or the last key that was still meant for it
	erased   time.Time // the last Backspace that erased text, or the last repeat of it
	deleted  time.Time // the same for Ctrl+D
	closed   time.Time // the last Esc that closed a sheet or the menu, or the last repeat of it
	denied   time.Time // the last Esc that denied a call of this session
	escaped  time.Time // the last key, if it was an Esc with nothing to close or interrupt
}

func (a *arming) typing(now time.Time) bool { return now.Before(a.typed.Add(typingPause)) }

func (a *arming) repeating(now time.Time) bool {
	return a.answered.After(a.typed) && now.Before(a.answered.Add(repeatGap))
}

func (a *arming) stray(now time.Time) bool { return now.Before(a.cutOff.Add(typingPause)) }

// armedAt is the time from which a key may answer.
func (a *arming) armedAt() time.Time {
	at := a.typed.Add(typingPause)
	if a.answered.After(a.typed) {
		at = a.answered.Add(repeatGap)
	}
	if a.stray(at) {
		return a.cutOff.Add(typingPause)
	}
	return at
}
