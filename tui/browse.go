package tui

import (
	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// reading is the controller's state for working with the transcript.
type reading struct {
	browsing bool // the transcript has the focus
	pointer  pointer
}

var transcriptTips = []tip{
	{"PgUp PgDn", "scroll; Ctrl+Home and Ctrl+End go all the way"},
	{"F6", "move to the transcript and back, or between a question and the draft"},
	{"  ↑ ↓ ← →", "there: pick an entry; ← and → go by your own messages"},
	{"  Enter y", "there: open or close it (or click it); copy it"},
	{"Ctrl+S", "search the transcript, closed cards too, or the page that is open"},
	{"F2", "release the mouse, to select text, and take it back"},
}

func (c *controller) transcriptCommands() []command {
	return []command{
		{"search", "[TEXT]", "search the transcript", func(text string) error {
			c.search(text)
			return nil
		}},
		{"copy", "[code|all]", "copy the last reply, its last code block, or everything", c.copyCommand},
		{"mouse", "", "release the mouse to select text, or take it back", simply(c.switchMouse)},
	}
}

// transcriptHint, unless it is nil, takes the place of the status line's activity.
func (c *controller) transcriptHint() styled.Line {
	switch {
	case c.browsing:
		return styled.New("↑/↓ · "+enterHint(c.transcript)+"y copy · / search · F6 to return", styled.Cyan)
	case c.mouseReleased() && !c.busy():
		return styled.New("/help for keys · mouse released (F2)", styled.Dim)
	default:
		return nil
	}
}

func enterHint(v *transcriptView) string {
	switch entry := v.pickedEntry(); {
	case entry == nil || !opens(entry):
		return ""
	case v.opened[entry.ID]:
		return "Enter close · "
	default:
		return "Enter open · "
	}
}

func (c *controller) browse(on bool) {
	if c.browsing, c.transcript.picked = on, ""; on {
		c.transcript.pickNearest()
	}
}

// readingKey takes the keys that work wherever the focus is.
func (c *controller) readingKey(key *tcell.EventKey) bool {
	_, searching := c.sheet().(*searchSheet)
	switch {
	case key.Key() == tcell.KeyF2:
		c.switchMouse()
	case key.Key() == tcell.KeyCtrlS && !searching:
		c.search("")
	case key.Key() == tcell.KeyCtrlS && !c.inSheet():
		c.attended = nil
	default:
		return false
	}
	return true
}

func (c *controller) transcriptKey(key *tcell.EventKey) bool {
	if key.Key() == tcell.KeyEsc {
		c.browse(false)
		return true
	}
	return c.cardKey(c.transcript, key)
}

// cardKey takes the keys that pick, open and copy entries, in the session's transcript or a subagent's.
func (c *controller) cardKey(v *transcriptView, key *tcell.EventKey) bool {
	anyEntry := func(*transcript.Entry) bool { return true }
	prompt := func(e *transcript.Entry) bool { return e.Kind == transcript.UserEntry }
	letter := func(r rune) bool {
		return key.Key() == tcell.KeyRune && key.Rune() == r && key.Modifiers()&^tcell.ModShift == 0
	}
	switch k, entry := key.Key(), v.pickedEntry(); {
	case k == tcell.KeyUp:
		v.pickNext(-1, anyEntry)
	case k == tcell.KeyDown:
		v.pickNext(1, anyEntry)
	case k == tcell.KeyLeft:
		v.pickNext(-1, prompt)
	case k == tcell.KeyRight:
		v.pickNext(1, prompt)
	case k == tcell.KeyHome:
		if v.toStart(); len(v.fold.Entries) > 0 {
			v.picked = v.fold.Entries[0].ID
		}
	case k == tcell.KeyEnd:
		if v.toEnd(); len(v.fold.Entries) > 0 {
			v.picked = v.fold.Entries[len(v.fold.Entries)-1].ID
		}
	case k == tcell.KeyEnter:
		c.openEntry(v, entry)
	case letter('/'):
		c.search("")
	case (letter('y') || letter('c')) && entry != nil:
		c.notices.report(c.copy(entryText(entry)))
	default:
		return false
	}
	return true
}

func (c *controller) openEntry(v *transcriptView, entry *transcript.Entry) {
	switch {
	case entry == nil || !opens(entry):
	case inBrowser(entry):
		c.show(entry.DeliveryID)
	case entry.Card.Task != "":
		c.openTask(entry.Card.Task)
	default:
		v.toggle(entry.ID)
	}
}
