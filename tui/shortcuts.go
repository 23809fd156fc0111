package tui

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/internal/session"
	"agent/tui/command"
	"agent/tui/search"
	"agent/tui/terminal"
	pane "agent/tui/transcript"
)

// quitWindow is how long after the first Ctrl+C a second one quits.
const quitWindow = 2 * time.Second

// shortcuts has the keys that belong to no component.
type shortcuts struct {
	*components
	send      func(msg any)
	quitUntil time.Time // until then, Ctrl+C quits
}

// anywhere is the top of the focus stack, and so sees every key.
func (s *shortcuts) anywhere(key *tcell.EventKey) bool {
	if key.Key() != tcell.KeyCtrlC {
		s.quitUntil = time.Time{}
	}
	_, searching := s.sheets.Top().(*search.Sheet)
	switch k := key.Key(); {
	case k == tcell.KeyF2:
		s.send(command.ToggleMouse{})
	case k == tcell.KeyCtrlS && !searching:
		s.send(command.Search{})
	case k == tcell.KeyCtrlS && !s.inSheet():
		s.prompts.Unattend() // back from the prompt to the search
	case k == tcell.KeyCtrlZ:
		s.notices.Report(s.scope.Suspend(terminal.StopProcess))
	default:
		return false
	}
	return true
}

// outsideSheets has the shortcuts that work unless a sheet has the focus.
func (s *shortcuts) outsideSheets(key *tcell.EventKey) bool {
	asking := s.prompts.Status()
	switch k, ctrl := key.Key(), key.Modifiers() == tcell.ModCtrl; {
	case k == tcell.KeyCtrlC:
		s.cancel(key.When())
	case k == tcell.KeyCtrlD && s.composer.Text() == "" && !asking.Answering:
		if !s.composer.Erasing(key.When()) {
			s.commands.Quit()
		}
	case k == tcell.KeyCtrlO:
		views := s.transcripts()
		s.send(pane.Show{DeliveryID: views[len(views)-1].Delivery()})
	case k == tcell.KeyBacktab && !asking.Answering: // In a question, Shift+Tab moves backwards.
		s.notices.Report(session.Do(s.scope.Context, s.session, session.SetMode{Mode: s.session.Mode().Next()}))
	case k == tcell.KeyCtrlL:
		s.loop.Terminal.Sync()
	case k == tcell.KeyPgUp:
		s.page(-1)
	case k == tcell.KeyPgDn:
		s.page(1)
	case k == tcell.KeyHome && ctrl:
		s.transcript.ToStart()
	case k == tcell.KeyEnd && ctrl:
		s.transcript.ToEnd()
	case k == tcell.KeyF6 && asking.Open:
		s.prompts.SwitchFocus(key.When())
	case k == tcell.KeyF6:
		s.browse(!s.browsing)
	default:
		return false
	}
	return true
}

// page scrolls a prompt that does not fit, or else the top sheet, or else the transcript.
func (s *shortcuts) page(direction int) {
	switch {
	case !s.inSheet() && s.prompts.Page(direction):
	case s.sheets.Top() != nil:
		s.sheets.Top().Page(direction)
	default:
		s.transcript.Page(direction)
	}
}

// cancel handles Ctrl+C. It clears the draft, or else interrupts the run, or else quits when pressed twice.
func (s *shortcuts) cancel(now time.Time) {
	switch {
	case s.composer.Text() != "" && !s.prompts.Status().Answering:
		s.composer.Clear()
	case now.Before(s.quitUntil):
		s.commands.Quit()
	case s.busy():
		s.interrupt()
	default:
		s.quitUntil = now.Add(quitWindow)
	}
}
