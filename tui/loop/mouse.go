package loop

import (
	"image"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"
)

const (
	rowsPerNotch   = 3
	doubleClickGap = 400 * time.Millisecond
)

// Gesture is a turn of the wheel, a drag or, if it is neither, a click on the row Y.
type Gesture struct {
	Y int
	// Scroll is how many rows the wheel has moved down, or up if it is negative.
	Scroll int
	Drag   bool
}

// pointer remembers where the button was last pressed and clicked.
type pointer struct {
	pressed, clicked image.Point
	clickedAt        time.Time
}

// gesture returns the gesture that an event completes, if any. A double click counts as one click.
func (p *pointer) gesture(action tview.MouseAction, event *tcell.EventMouse) (_ Gesture, complete bool) {
	at := image.Pt(event.Position())
	switch action {
	case tview.MouseScrollUp:
		return Gesture{Y: at.Y, Scroll: -rowsPerNotch}, true
	case tview.MouseScrollDown:
		return Gesture{Y: at.Y, Scroll: rowsPerNotch}, true
	case tview.MouseLeftDown:
		p.pressed = at
	case tview.MouseLeftUp:
		if at.Y != p.pressed.Y || max(at.X-p.pressed.X, p.pressed.X-at.X) > 1 {
			return Gesture{Y: at.Y, Drag: true}, true
		}
		if at != p.clicked || event.When().Sub(p.clickedAt) > doubleClickGap {
			p.clicked, p.clickedAt = at, event.When()
			return Gesture{Y: at.Y}, true
		}
	}
	return Gesture{}, false
}
