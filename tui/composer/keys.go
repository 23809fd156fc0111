package composer

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/styled"
)

// repeatGap is the longest time between two repeats of a key that is held down.
const repeatGap = 400 * time.Millisecond

// Tips lists the composer's keys for the help page.
var Tips = []styled.Tip{
	{Key: "Enter, Tab", Does: "while it works: steer at its next step, or queue for the end"},
	{Key: "Alt+↑", Does: "pick a queued message to edit, withdraw or switch"},
	{Key: "↑, Ctrl+R", Does: "recall or search earlier prompts; ↑ takes a queued one first"},
	{Key: "@", Does: "complete a path; an image or a PDF is attached"},
	{Key: "!", Does: "run a shell command, when first in the draft"},
	{Key: "Ctrl+G", Does: "edit the draft in $VISUAL or $EDITOR"},
	{Key: "Ctrl+X", Does: "unfold a large paste"},
	{Key: "Ctrl+_", Does: "undo; readline's other keys work too"},
	{Key: "Backspace", Does: "remove the last attached file, when the draft is empty"},
}

// Key gives a key to the draft, which takes every key but Esc.
func (c *Composer) Key(key *tcell.EventKey) (taken bool) {
	k, empty := key.Key(), c.Text() == ""
	if k == tcell.KeyEsc {
		return false
	}
	c.send(Typed{key.When()})
	switch {
	case edit.IsEnter(key):
		c.submit(true)
	case k == tcell.KeyTab && c.State.Busy:
		c.submit(false)
	case k == tcell.KeyUp && key.Modifiers() == tcell.ModAlt:
		c.pickQueued()
	case k == tcell.KeyUp && empty && c.lastQueuedHere() != "":
		c.takeBack(c.lastQueuedHere())
	case edit.Vertical(key) != 0:
		c.moveOrRecall(edit.Vertical(key))
	case k == tcell.KeyCtrlR:
		c.searchHistory()
	case k == tcell.KeyCtrlG:
		c.openEditor()
	case k == tcell.KeyBackspace && empty:
		c.detachLast(key.When())
	default:
		c.editKey(key)
	}
	return true
}

func (c *Composer) editKey(key *tcell.EventKey) {
	switch key.Key() {
	case tcell.KeyBackspace:
		c.lastBackspace = key.When()
	case tcell.KeyCtrlD:
		c.lastCtrlD = key.When()
	}
	before := c.draft.Buffer
	c.draft.Key(key)
	if c.Text() != before.Text() || len(c.draft.Folds()) != len(before.Folds()) {
		c.edited()
	} else {
		c.files.close()
	}
}

// Erasing reports whether a Ctrl+D on the empty draft is a repeat of the one that
// emptied it. Such a key must not quit the program.
func (c *Composer) Erasing(now time.Time) bool { return stillHeld(&c.lastCtrlD, now) }

// stillHeld reports whether a key pressed now repeats the one pressed at *last. If so, it moves *last to now.
func stillHeld(last *time.Time, now time.Time) bool {
	held := now.Before(last.Add(repeatGap))
	if held {
		*last = now
	}
	return held
}
