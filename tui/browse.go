package tui

import (
	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// reading is the controller's state for working with the transcript.
type reading struct {
	browsing bool // the transcript has the focus
}

var transcriptTips = []tip{
	{"PgUp PgDn", "scroll; Ctrl+Home and Ctrl+End go all the way"},
	{"F6", "pick a card to open; or move between a question and the draft"},
}

func (c *controller) transcriptCommands() []command { return nil }

// transcriptHint, unless it is nil, takes the place of the status line's activity.
func (c *controller) transcriptHint() styled.Line {
	if c.browsing {
		return styled.New("↑/↓ to pick · Enter to open or close · F6 to return", styled.Cyan)
	}
	return nil
}

func (c *controller) browse(on bool) {
	if c.browsing, c.transcript.picked = on, ""; on {
		c.transcript.pickNearest()
	}
}

func (c *controller) transcriptKey(key *tcell.EventKey) bool {
	if key.Key() == tcell.KeyEsc {
		c.browse(false)
		return true
	}
	return c.cardKey(c.transcript, key)
}

// cardKey takes the keys that pick and open cards, in the session's transcript or a subagent's.
func (c *controller) cardKey(v *transcriptView, key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyUp:
		v.pickNext(-1)
	case tcell.KeyDown:
		v.pickNext(1)
	case tcell.KeyHome:
		v.toStart()
	case tcell.KeyEnd:
		v.toEnd()
	case tcell.KeyEnter:
		switch entry := v.pickedEntry(); {
		case entry == nil:
		case inBrowser(entry):
			c.show(entry.DeliveryID)
		case entry.Card.Task != "":
			c.openTask(entry.Card.Task)
		default:
			v.togglePicked()
		}
	default:
		return false
	}
	return true
}
