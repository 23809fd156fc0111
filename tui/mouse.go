package tui

import (
	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
)

// wantsMouse is false while the mouse is left to the terminal's own selection.
func (c *controller) wantsMouse() bool { return !c.notices.selecting }

// mouse reports whether the event has changed anything.
func (c *controller) mouse(action tview.MouseAction, event *tcell.EventMouse) bool {
	const rowsPerNotch = 3
	switch _, y := event.Position(); action {
	case tview.MouseScrollUp:
		c.wheel(y, -rowsPerNotch)
	case tview.MouseScrollDown:
		c.wheel(y, rowsPerNotch)
	default:
		return false
	}
	return true
}

func (c *controller) wheel(y, distance int) {
	switch a, q := c.approval, c.question; {
	case !c.inSheet() && a != nil && a.overflows && a.InRect(0, y):
		a.scroll(distance)
	case !c.inSheet() && q != nil && q.overflows && q.InRect(0, y):
		q.scroll(distance)
	case c.sheet() != nil:
		c.sheet().scroll(distance)
	default:
		c.transcript.scroll(distance)
	}
}
