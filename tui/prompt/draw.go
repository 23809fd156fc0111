package prompt

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// Prepare must be called before each frame, which is when a prompt is armed, so the focus never
// moves unseen. While a sheet or a menu has the focus, the prompt waits, and placeholder is
// the row to draw instead of it. draftFocused says whether the draft should show its cursor.
func (p *Panel) Prepare(now time.Time) (placeholder styled.Line, draftFocused bool) {
	state := p.options.State()
	var lead string
	switch {
	case p.dialog == nil:
		return nil, !state.Browsing
	case p.behindSheet():
		lead = "Tab to answer: "
	case state.MenuOpen && !p.Status().Answering:
		lead = "After this menu: "
	default:
		return nil, p.dialog.prepare(now)
	}
	title := styled.Inline(p.dialog.hold())
	return styled.Join(approvalBar).Add(lead, styled.Yellow).Add(title, styled.Yellow.Bold(true)), !state.Browsing
}

// ArmedAt is when the open prompt starts to take keys. It is zero if none is open.
func (p *Panel) ArmedAt() time.Time {
	if p.dialog == nil {
		return time.Time{}
	}
	return p.dialog.armedAt()
}

// Height is how many rows the open prompt needs, up to limit.
func (p *Panel) Height(width, limit int) int { return p.dialog.height(width, limit) }

// Draw draws the open prompt.
func (p *Panel) Draw(screen tcell.Screen, at styled.Area) {
	p.area = at
	p.overflows = p.dialog.draw(screen, at)
}

// Scroll moves the prompt's text by n rows, if it overflows and the screen's row y
// is within the prompt. It reports whether that was so.
func (p *Panel) Scroll(y, n int) bool {
	scrolls := p.overflows && p.area.Contains(y)
	if scrolls {
		p.dialog.scroll(n)
	}
	return scrolls
}

// Page moves the prompt's text by a page, if it overflows. It reports whether that was so.
func (p *Panel) Page(direction int) bool {
	if p.overflows {
		p.dialog.page(direction)
	}
	return p.overflows
}

// drawBeside draws as many rows as fit, with a bar to their left.
func drawBeside(screen tcell.Screen, at styled.Area, bar styled.Line, rows []styled.Line) {
	styled.DrawRows(screen, 0, at.Y, at.Width, styled.Hang(bar, bar, rows[:min(len(rows), at.Height)]))
}
