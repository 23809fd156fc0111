package tui

import (
	"agent/tui/loop"
	"agent/tui/sheet"
	pane "agent/tui/transcript"
)

// mouse scrolls and opens cards. It never moves the focus, and never answers a prompt.
type mouse struct{ *components }

// captured is false while the mouse is left to the terminal's own selection.
func (m mouse) captured() bool { return !m.notices.Selecting && !m.options.ReleaseMouse }

// toggleMouse releases the mouse, or takes it back even if it was a link that released it.
func (m mouse) toggleMouse() {
	m.options.ReleaseMouse, m.notices.Selecting = m.captured(), false
	if m.options.ReleaseMouse {
		m.notices.Info("The mouse now selects text, and PgUp and PgDn scroll. F2 takes it back.")
	} else {
		m.notices.Info("The mouse now scrolls and opens cards.")
	}
}

// Mouse implements loop.Handler.
func (m mouse) Mouse(g loop.Gesture) {
	switch {
	case g.Drag:
		m.notices.Info("To select text, release the mouse with F2. /copy copies the last reply.")
	case g.Scroll == 0:
		m.click(g.Y)
	case !m.inSheet() && m.prompts.Scroll(g.Y, g.Scroll):
	case m.sheets.Top() != nil:
		m.sheets.Top().Scroll(g.Scroll)
	default:
		m.transcript.Scroll(g.Scroll)
	}
}

// click goes to the transcript that is in view, which may be a subagent's.
func (m mouse) click(y int) {
	switch top := m.sheets.Top().(type) {
	case nil:
		m.transcript.Click(y)
	case *sheet.Viewer:
		if view, isTranscript := top.Source.(*pane.View); isTranscript {
			view.Click(y)
		}
	}
}
