package tui

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/command"
	"agent/tui/search"
	"agent/tui/terminal"
	pane "agent/tui/transcript"
)

// quitWindow is how long after the first Ctrl+C a second one quits.
const quitWindow = 2 * time.Second

// anywhere has the shortcuts that always work. It is the top of the focus stack, and so sees every key.
func (k keyboard) anywhere(key *tcell.EventKey) bool {
	if key.Key() != tcell.KeyCtrlC {
		k.quitUntil = time.Time{}
	}
	_, searching := k.sheets.Top().(*search.Sheet)
	switch code := key.Key(); {
	case code == tcell.KeyF2:
		k.send(command.ToggleMouse{})
	case code == tcell.KeyCtrlS && !searching:
		k.send(pane.Search{})
	case code == tcell.KeyCtrlS && !k.inSheet():
		k.prompts.Unattend() // back from the prompt to the search
	case code == tcell.KeyCtrlZ:
		k.notices.Report(k.scope.Suspend(terminal.StopProcess))
	default:
		return false
	}
	return true
}

// outsideSheets has the shortcuts that work unless a sheet has the focus.
func (k keyboard) outsideSheets(key *tcell.EventKey) bool {
	asking := k.prompts.Status()
	switch code, ctrl := key.Key(), key.Modifiers() == tcell.ModCtrl; {
	case code == tcell.KeyCtrlC:
		k.cancel(key.When())
	case code == tcell.KeyCtrlD && k.composer.Text() == "" && !asking.Answering:
		if !k.composer.Erasing(key.When()) {
			k.commands.Quitter.Quit()
		}
	case code == tcell.KeyCtrlO:
		views := k.transcripts()
		k.send(pane.Show{DeliveryID: views[len(views)-1].Delivery()})
	case code == tcell.KeyBacktab && !asking.Answering: // In a question, Shift+Tab moves backwards.
		k.commands.Modes.Step()
	case code == tcell.KeyCtrlL:
		k.loop.Terminal.Sync()
	case code == tcell.KeyPgUp:
		k.page(-1)
	case code == tcell.KeyPgDn:
		k.page(1)
	case code == tcell.KeyHome && ctrl:
		k.transcript.ToStart()
	case code == tcell.KeyEnd && ctrl:
		k.transcript.ToEnd()
	case code == tcell.KeyF6 && asking.Open:
		k.prompts.SwitchFocus(key.When())
	case code == tcell.KeyF6:
		k.browse(!k.browsing)
	default:
		return false
	}
	return true
}

// page scrolls a prompt that does not fit, or else the top sheet, or else the transcript.
func (k keyboard) page(direction int) {
	switch {
	case !k.inSheet() && k.prompts.Page(direction):
	case k.sheets.Top() != nil:
		k.sheets.Top().Page(direction)
	default:
		k.transcript.Page(direction)
	}
}

// cancel handles Ctrl+C. It clears the draft, or else interrupts the run, or else quits when pressed twice.
func (k keyboard) cancel(now time.Time) {
	switch {
	case k.composer.Text() != "" && !k.prompts.Status().Answering:
		k.composer.Clear()
	case now.Before(k.quitUntil):
		k.commands.Quitter.Quit()
	case k.busy():
		k.interrupt()
	default:
		k.quitUntil = now.Add(quitWindow)
	}
}
