package prompt

import (
	"net/url"

	"github.com/gdamore/tcell/v2"

	"agent/internal/transcript"
	"agent/tui/styled"
)

// action is a button, and the answer that it gives.
type action struct {
	label  string
	answer any
}

// refusals are the buttons that every question from an MCP server has.
func refusals() []action {
	return []action{{"Decline", transcript.Decline}, {"Cancel", transcript.Cancel}}
}

// openAction is the answer of the button that opens a link. It is never sent.
type openAction struct{}

// actionRow answers an MCP server's question that has no fields: a yes or a no, or a link to visit.
type actionRow struct {
	// link is shown in full above the buttons, unless it is empty.
	link    string
	actions []action
	at      int
}

func newActionRow(q transcript.Question) *actionRow {
	accepting := []action{{"Accept", true}}
	if link, err := url.Parse(q.URL); err == nil && q.Format == transcript.ExternalFormat {
		accepting = []action{{"Open " + styled.ExactLine(link.Host), openAction{}}, {"Done", true}}
	}
	return &actionRow{link: q.URL, actions: append(accepting, refusals()...), at: none}
}

func (w *actionRow) layOut(width int, focused bool) (l layout) {
	if w.link != "" {
		l.rows = append(styled.New(styled.ExactLine(styled.Head(w.link, 4*styled.Glimpse)), styled.Blue).Break(width), nil)
	}
	var labels []styled.Line
	for i, a := range w.actions {
		labels = append(labels, buttonLabel(a.label, i == w.at, focused))
	}
	l.from = len(l.rows)
	l.rows = append(l.rows, flowButtons(labels, width)...)
	l.to = len(l.rows)
	return l
}

func (w *actionRow) key(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyLeft, tcell.KeyUp, tcell.KeyBacktab:
		w.at = max(w.at-1, 0)
	case tcell.KeyRight, tcell.KeyDown, tcell.KeyTab:
		w.at = (w.at + 1) % len(w.actions)
	default:
		return false
	}
	return true
}

func (w *actionRow) value() any {
	if w.at == none {
		return nil
	}
	return w.actions[w.at].answer
}

func (*actionRow) hint() string   { return "←/→ to choose" }
func (w *actionRow) clearChoice() { w.at = none }
