package tui

import (
	"image"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// pointer is what the mouse has done lately.
type pointer struct {
	pressed, clicked image.Point
	clickedAt        time.Time
}

func (c *controller) mouseReleased() bool {
	setting := c.options.Settings.Mouse
	return setting != nil && !*setting
}

func (c *controller) switchMouse() {
	// Where a link has released it, the user means to take it back.
	c.options.Settings.Mouse = new(!c.wantsMouse())
	if c.notices.selecting = false; c.mouseReleased() {
		c.notices.say(styled.Dim, "The mouse now selects text, and PgUp and PgDn scroll. F2 takes it back.")
	} else {
		c.notices.say(styled.Dim, "The mouse now scrolls and opens cards.")
	}
}

// wantsMouse is false while the mouse is left to the terminal's own selection.
func (c *controller) wantsMouse() bool { return !c.notices.selecting && !c.mouseReleased() }

// mouse reports whether the event has changed anything.
func (c *controller) mouse(action tview.MouseAction, event *tcell.EventMouse) bool {
	const rowsPerNotch = 3
	switch x, y := event.Position(); action {
	case tview.MouseLeftDown:
		c.pointer.pressed = image.Pt(x, y)
		return false
	case tview.MouseLeftUp:
		c.release(image.Pt(x, y), event.When())
	case tview.MouseScrollUp:
		c.wheel(y, -rowsPerNotch)
	case tview.MouseScrollDown:
		c.wheel(y, rowsPerNotch)
	default:
		return false
	}
	return true
}

// release ends a click, of which a double one counts once, or a drag.
func (c *controller) release(at image.Point, now time.Time) {
	switch p := &c.pointer; {
	case at.Y != p.pressed.Y || max(at.X-p.pressed.X, p.pressed.X-at.X) > 1:
		c.notices.say(styled.Dim, "To select text, release the mouse with F2. /copy copies the last reply.")
	case at != p.clicked || now.Sub(p.clickedAt) > repeatGap:
		p.clicked, p.clickedAt = at, now
		c.click(at.Y)
	}
}

// click leaves the focus where it is, and never answers a prompt.
func (c *controller) click(y int) {
	v := c.transcript
	if s := c.sheet(); s != nil {
		if v = transcriptIn(s); v == nil {
			return
		}
	}
	entry, firstRow := v.entryAt(y)
	if entry == nil {
		return
	}
	if v.picked != "" {
		v.picked = entry.ID
	}
	if firstRow || entry.Kind != transcript.AssistantEntry { // of which only the reasoning opens
		c.openEntry(v, entry)
	}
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
