package tui

import (
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/prompt"
)

// keyboard gives each key to the top of the focus stack. What a layer does not take goes on to the one below.
type keyboard struct {
	*components
	send func(msg any)
}

// layer is a level of the focus stack. While it is active, takes is offered each key, and reports whether it took it.
type layer struct {
	active bool
	takes  func(*tcell.EventKey) bool
}

// stack returns the layers from the top down. It is derived from the components for
// each key, because a prompt can open or close at any time, also beneath a sheet.
func (k keyboard) stack() []layer {
	asking, inSheet, inMenu := k.prompts.Status(), k.inSheet(), k.inMenu()
	return []layer{
		{true, k.anywhere},
		{inMenu && !inSheet, k.composer.CancelSearch},
		{asking.Writing, k.approvalFieldKey},
		{!inSheet, k.outsideSheets},
		{true, func(key *tcell.EventKey) bool { return k.guard.DropsKey(key, asking.Approval) }},
		{inSheet, k.sheetKey},
		{inMenu, k.composer.MenuKey},
		{asking.Open, k.prompts.Key},
		{k.browsing && !asking.Answering && !asking.Parked, k.transcriptKey},
		{k.hasPlan() && k.composer.Text() == "", k.plan.Key},
		{true, k.escapeKey},
		{asking.Open, k.tabKey},
		{true, k.composer.Key},
	}
}

// Key implements loop.Handler.
func (k keyboard) Key(key *tcell.EventKey) {
	k.updateComposer()
	for _, l := range k.stack() {
		if l.active && l.takes(key) {
			return
		}
	}
}

// Paste implements loop.Handler.
func (k keyboard) Paste(text string) {
	k.updateComposer()
	switch now := time.Now(); {
	case !k.composer.Fits(len(text)), k.prompts.Paste(text), k.guard.DropsLateInput(now):
	case k.inSheet():
		k.guard.Typed(now)
		k.sheets.Top().Paste(text)
	default:
		k.composer.Paste(text)
	}
}

// isViewingKey reports whether a key is a shortcut that only changes what is in view.
// These also work in a sheet and in an approval's fields, which take all other keys.
func isViewingKey(key *tcell.EventKey) bool {
	return slices.Contains([]tcell.Key{tcell.KeyPgUp, tcell.KeyPgDn, tcell.KeyCtrlL, tcell.KeyCtrlO}, key.Key())
}

func (k keyboard) approvalFieldKey(key *tcell.EventKey) bool {
	return !isViewingKey(key) && k.prompts.Key(key)
}

func (k keyboard) sheetKey(key *tcell.EventKey) bool {
	if key.Key() == tcell.KeyTab && k.prompts.Status().Open {
		k.prompts.Attend(key.When())
		return true
	}
	k.guard.Typed(key.When())
	k.notices.ClearMessage()
	if isViewingKey(key) {
		return k.outsideSheets(key)
	}
	k.sheets.Key(key)
	return true
}

func (k keyboard) transcriptKey(key *tcell.EventKey) bool {
	if key.Key() == tcell.KeyEsc {
		k.browse(false)
	} else if !k.transcript.Key(key) {
		return false
	}
	k.prompts.Typed(key.When())
	return true
}

// tabKey keeps Tab from queueing the draft while a prompt is open. It moves the focus
// to a question. An approval has already had its chance at the key, and was not armed.
func (k keyboard) tabKey(key *tcell.EventKey) bool {
	if key.Key() == tcell.KeyTab {
		k.prompts.SwitchFocus(key.When())
	}
	return key.Key() == tcell.KeyTab
}

// escapeTimes tells apart the things that Esc can mean.
type escapeTimes struct {
	closed time.Time // the last Esc that closed a sheet or a menu, or the last repeat of it
	idle   time.Time // the previous key, if it was an Esc with nothing to close or interrupt
}

// escapeKey takes an Esc that has closed nothing. During a run, it interrupts. Otherwise it clears the
// notices, and a second one opens /rewind. A repeat of an Esc that closed something neither interrupts nor rewinds.
func (k keyboard) escapeKey(key *tcell.EventKey) bool {
	now, previous := key.When(), k.escapes.idle
	k.escapes.idle = time.Time{}
	if key.Key() != tcell.KeyEsc {
		return false
	}
	switch {
	case !k.busy() && k.prompts.Status().Open: // another session's prompt
	case now.Before(k.escapes.closed.Add(prompt.RepeatGap)):
		k.escapes.closed = now
		if k.busy() {
			return true
		}
	case k.busy():
	case now.Before(previous.Add(prompt.RepeatGap)):
		return k.notices.Report(k.commands.Rewinder.Start())
	default:
		k.escapes.idle = now
	}
	if !k.busy() {
		k.notices.Clear()
	}
	k.interrupt()
	return true
}
