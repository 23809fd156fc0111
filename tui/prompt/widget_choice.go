package prompt

import (
	"github.com/gdamore/tcell/v2"

	"agent/tui/styled"
)

// none is the position of a list in which nothing is chosen.
const none = -1

// chooser is a widget that Enter alone answers once something is chosen.
type chooser interface{ clearChoice() }

// yesNo answers a confirm question. Neither button is chosen at first, and it takes no letters.
type yesNo struct{ chosen any }

func (w *yesNo) layOut(_ int, focused bool) layout {
	row := styled.Join(buttonLabel("Yes", w.chosen == true, focused), styled.Spaces(1), buttonLabel("No", w.chosen == false, focused))
	return layout{rows: []styled.Line{row}, to: 1}
}

func (w *yesNo) key(key *tcell.EventKey) bool {
	switch key.Key() {
	case tcell.KeyLeft, tcell.KeyUp:
		w.chosen = true
	case tcell.KeyRight, tcell.KeyDown:
		w.chosen = false
	case tcell.KeyTab, tcell.KeyBacktab:
		w.chosen = w.chosen != true
	default:
		return false
	}
	return true
}

func (*yesNo) paste(string) bool { return false }
func (w *yesNo) value() any      { return w.chosen }
func (*yesNo) hint() string      { return "←/→ to choose" }
func (w *yesNo) clearChoice()    { w.chosen = nil }

// menu answers a select question, with one option to a row.
type menu struct {
	options []string
	at      int
}

func (m *menu) layOut(width int, focused bool) (l layout) {
	for i, option := range m.options {
		mark, style := styled.Gutter, styled.Plain
		if !focused {
			style = styled.Dim
		} else if i == m.at {
			mark, style = styled.New("▸ ", styled.Cyan.Bold(true)), styled.Cyan.Bold(true)
		}
		from := len(l.rows)
		l.rows = append(l.rows, styled.Hang(mark, styled.Gutter, styled.New(styled.Inline(option), style).Wrap(width-styled.Gutter.Width()))...)
		if i == m.at {
			l.from, l.to = from, len(l.rows)
		}
	}
	return l
}

func (m *menu) key(key *tcell.EventKey) bool {
	n := len(m.options)
	switch key.Key() {
	case tcell.KeyUp, tcell.KeyBacktab:
		m.at = (max(m.at, 0) + n - 1) % n
	case tcell.KeyDown, tcell.KeyTab:
		m.at = (m.at + 1) % n
	case tcell.KeyHome:
		m.at = 0
	case tcell.KeyEnd:
		m.at = n - 1
	default:
		return false
	}
	return true
}

func (m *menu) value() any {
	if m.at == none {
		return nil
	}
	return m.options[m.at]
}

func (*menu) paste(string) bool { return false }
func (*menu) hint() string      { return "↑/↓ to choose" }
func (m *menu) clearChoice()    { m.at = none }
