package prompt

import (
	"image"

	"github.com/gdamore/tcell/v2"

	"agent/tui/edit"
	"agent/tui/styled"
)

// widget takes the answer to a question, or to one field of a form.
type widget interface {
	layOut(width int, focused bool) layout
	// key reports whether the widget has used the key.
	key(*tcell.EventKey) bool
	// value is nil while nothing has been entered.
	value() any
	// hint names the keys that change the value.
	hint() string
}

// inserter is a widget that takes pastes.
type inserter interface{ Insert(text string) }

// layout is a widget's rows, of which those in [from, to) must be in view.
type layout struct {
	rows     []styled.Line
	from, to int
	cursor   *image.Point
}

// inputRows is the most rows that an input takes before it scrolls.
const inputRows = 6

// input is a widget for text, with the keys of the draft.
type input struct {
	edit.Field
	parse func(text string) any
}

func (in *input) layOut(width int, focused bool) layout {
	rows, cursor := in.View(width, inputRows, focused)
	return layout{rows, cursor.Y, cursor.Y + 1, &cursor}
}

// key leaves Up on the first row and Down on the last to the form, which moves to another field.
func (in *input) key(key *tcell.EventKey) bool {
	before := in.Cursor()
	in.Key(key)
	return in.Cursor() != before || key.Key() != tcell.KeyUp && key.Key() != tcell.KeyDown
}

func (in *input) value() any {
	if in.Text() == "" {
		return nil
	}
	return in.parse(in.Text())
}

func (*input) hint() string { return "Ctrl+J adds a line" }

// buttonLabel draws a button of an approval or a question.
func buttonLabel(label string, focused, armed bool) styled.Line {
	switch {
	case !armed:
		return styled.New("  "+label+"  ", styled.Dim)
	case focused:
		return styled.New("[ "+label+" ]", styled.Bold.Reverse(true))
	default:
		return styled.New("  "+label+"  ", styled.Plain)
	}
}

// flowButtons puts as many buttons in each row as fit.
func flowButtons(labels []styled.Line, width int) []styled.Line {
	rows := []styled.Line{nil}
	for _, label := range labels {
		if last := rows[len(rows)-1]; len(last) > 0 && last.Width()+label.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = styled.Join(rows[len(rows)-1], label, styled.Spaces(1))
	}
	return rows
}

// refusalLines shows the start of the reason why an answer was refused, if there is one.
func refusalLines(reason string, width int) []styled.Line {
	const mostRows = 3
	if reason == "" {
		return nil
	}
	rows := styled.New("✗ "+styled.Inline(reason), styled.Red).Wrap(width)
	return rows[:min(len(rows), mostRows)]
}

// externalLink shows where an external question leads. The answer comes from that site.
type externalLink struct {
	url    string
	opened bool
}

func (l *externalLink) layOut(width int, focused bool) layout {
	rows, label := styled.New(styled.ExactLine(styled.Head(l.url, 4*styled.Glimpse)), styled.Blue).Break(width), "Open the link"
	var waiting styled.Line
	if l.opened {
		label, waiting = "Open it again", styled.New("  Waiting for the site to call back", styled.Cyan)
	}
	return layout{rows: append(rows, nil, styled.Join(buttonLabel(label, true, focused), waiting)), to: 1}
}

func (*externalLink) key(*tcell.EventKey) bool { return false }
func (*externalLink) value() any               { return nil }
func (*externalLink) hint() string             { return "" }
