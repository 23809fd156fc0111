package tui

import "time"

const (
	// typingPause is how long the user must have left the draft alone before a
	// key is taken to be meant for an approval.
	typingPause = 700 * time.Millisecond
	// repeatGap is how soon after an answer another key counts as its double.
	repeatGap = 400 * time.Millisecond
)

// arming tells a deliberate answer from a key that was meant for something else.
type arming struct {
	typed    time.Time // the last key or paste that went to the draft
	answered time.Time // the last answer, or the last double of it
}

func (a *arming) typing(now time.Time) bool { return now.Before(a.typed.Add(typingPause)) }

func (a *arming) repeating(now time.Time) bool {
	return a.answered.After(a.typed) && now.Before(a.answered.Add(repeatGap))
}

// armedAt is the time from which a key may answer.
func (a *arming) armedAt() time.Time {
	if a.answered.After(a.typed) {
		return a.answered.Add(repeatGap)
	}
	return a.typed.Add(typingPause)
}
