package tui

import (
	"time"

	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// sheet is a picker or a viewer, which covers the transcript and the draft until
// Esc. It keeps the keys when an approval or a question arrives: that waits in
// one row until Tab moves to it, and the keys come back once it has closed.
type sheet interface {
	title() styled.Line
	// hint names the keys but Esc, each followed by a separator.
	hint() string
	// ticks asks for a frame each second.
	ticks() bool
	key(*tcell.EventKey)
	paste(text string)
	scroll(n int)
	page(direction int)
	draw(screen tcell.Screen, y, width, height int, focused bool)
}

// sheet is the uppermost one, or nil.
func (w *window) sheet() sheet {
	if len(w.sheets) == 0 {
		return nil
	}
	return w.sheets[len(w.sheets)-1]
}

// inSheet reports whether a sheet has the keys.
func (w *window) inSheet() bool {
	return len(w.sheets) > 0 && (w.attended == nil || w.attended != w.prompt())
}

func (c *controller) open(s sheet) { c.sheets, c.attended = append(c.sheets, s), nil }

// closeSheet returns to what the uppermost sheet covers.
func (c *controller) closeSheet() { c.sheets = c.sheets[:len(c.sheets)-1] }

func (c *controller) sheetKey(key *tcell.EventKey) {
	s, now := c.sheet(), key.When()
	if key.Key() == tcell.KeyTab && c.prompt() != nil {
		c.attend(now)
		return
	}
	c.arming.typed, c.notices.message = now, nil
	switch key.Key() {
	case tcell.KeyEsc, tcell.KeyCtrlC:
		c.arming.closed = now
		c.closeSheet()
	case tcell.KeyCtrlO, tcell.KeyCtrlL, tcell.KeyPgUp, tcell.KeyPgDn:
		c.globalKey(key)
	default:
		s.key(key)
	}
}

// attend moves the keys from the sheet to the prompt.
func (c *controller) attend(now time.Time) {
	if c.attended = c.prompt(); c.approval != nil {
		c.approval.entered = true
	} else {
		c.question.parked, c.question.focusedAt = false, now
	}
}

// holdPrompt keeps the prompt from arming while a sheet or the menu has the keys,
// and returns the row that stands for it.
func (c *controller) holdPrompt() styled.Line {
	var what string
	switch {
	case !c.inSheet() && !c.inMenu():
		return nil
	case c.approval != nil:
		what, c.approval.shownAt = c.approval.request.Title, time.Time{}
	case c.question != nil:
		what = c.question.question.Question
		c.question.blur()
	default:
		return nil
	}
	way := "Tab to answer: "
	if !c.inSheet() {
		way = "After this menu: "
	}
	return styled.Join(approvalBar).Add(way, styled.Yellow).Add(inline(what), styled.Yellow.Bold(true))
}

// drawSheet puts the title above a sheet and, while it has the keys, their names below.
func drawSheet(screen tcell.Screen, s sheet, width, height int, focused bool) {
	if height < 3 {
		s.draw(screen, 0, width, height, focused)
		return
	}
	titledRule(s.title(), width).Draw(screen, 0, 0, width)
	if s.draw(screen, 1, width, height-2, focused); focused {
		styled.Join(gutter, styled.New(s.hint()+"Esc to go back", styled.Dim)).Clip(width).Draw(screen, 0, height-1, width)
	}
}
