package prompt

import (
	"reflect"
	"slices"

	"github.com/gdamore/tcell/v2"

	"agent/internal/question"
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

func (w *yesNo) value() any   { return w.chosen }
func (*yesNo) hint() string   { return "←/→ to choose" }
func (w *yesNo) clearChoice() { w.chosen = nil }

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

func (*menu) hint() string   { return "↑/↓ to choose" }
func (m *menu) clearChoice() { m.at = none }

// boxes is a form's field with options side by side: radio buttons or, for
// several choices, check boxes.
type boxes struct {
	options []any
	labels  []string
	checked []bool
	at      int
	several bool
	// keepEmpty sends an empty list when nothing is checked, because the field is required or has a default.
	keepEmpty bool
}

func newBoxes(field question.Field) *boxes {
	b := &boxes{options: field.Options, labels: field.Labels, at: none, several: field.Widget == question.ChoicesWidget}
	if field.Widget == question.BooleanWidget {
		b.options, b.labels = []any{true, false}, []string{"Yes", "No"}
	}
	defaults := []any{field.Default}
	if b.several {
		defaults, _ = field.Default.([]any)
		b.at, b.keepEmpty = 0, field.Required || len(defaults) > 0
	}
	for i, option := range b.options {
		checked := option != nil && slices.ContainsFunc(defaults, func(d any) bool { return reflect.DeepEqual(d, option) })
		b.checked = append(b.checked, checked)
		if checked && !b.several {
			b.at = i
		}
	}
	return b
}

func (b *boxes) layOut(width int, focused bool) layout {
	l := layout{rows: []styled.Line{nil}, to: 1}
	marks := map[bool]string{false: "( ) ", true: "(•) "}
	if b.several {
		marks = map[bool]string{false: "[ ] ", true: "[x] "}
	}
	for i, label := range b.labels {
		style := styled.Plain
		if focused && i == b.at {
			style = styled.Cyan.Bold(true).Underline(b.several)
		}
		box := styled.New(marks[b.checked[i]]+styled.Inline(label), style).Clip(width)
		if row := l.rows[len(l.rows)-1]; len(row) > 0 && row.Width()+box.Width() > width {
			l.rows = append(l.rows, nil)
		}
		last := len(l.rows) - 1
		l.rows[last] = styled.Join(l.rows[last], box, styled.Gutter)
		if i == b.at {
			l.from, l.to = last, last+1
		}
	}
	return l
}

func (b *boxes) key(key *tcell.EventKey) bool {
	n := len(b.options)
	switch k, space := key.Key(), key.Key() == tcell.KeyRune && key.Rune() == ' '; {
	case space && b.several:
		b.checked[b.at] = !b.checked[b.at]
	case space, k == tcell.KeyRight:
		b.moveTo((b.at + 1) % n)
	case k == tcell.KeyLeft:
		b.moveTo((max(b.at, 0) + n - 1) % n)
	case !b.several && (k == tcell.KeyBackspace || k == tcell.KeyDelete):
		b.moveTo(none)
	default:
		return false
	}
	return true
}

func (b *boxes) moveTo(at int) {
	b.at = at
	if !b.several {
		for i := range b.checked {
			b.checked[i] = i == at
		}
	}
}

func (b *boxes) value() any {
	chosen := []any{}
	for i, option := range b.options {
		if b.checked[i] {
			chosen = append(chosen, option)
		}
	}
	switch {
	case len(chosen) == 0 && !b.keepEmpty:
		return nil
	case b.several:
		return chosen
	default:
		return chosen[0]
	}
}

func (b *boxes) hint() string {
	if b.several {
		return "←/→ and Space to tick"
	}
	return "←/→ to choose"
}
