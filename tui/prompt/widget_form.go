package prompt

import (
	"encoding/json"
	"image"
	"strings"

	"github.com/gdamore/tcell/v2"

	"agent/internal/question"
	"agent/tui/edit"
	"agent/tui/styled"
)

// form is a column of fields beside their labels, and a button under them.
type form struct {
	fields  []question.Field
	widgets []widget
	// refusals are the buttons after Submit.
	refusals []action
	at       int // the field that has the focus, or len(fields) and up for the buttons
}

func newForm(fields []question.Field) *form {
	f := &form{fields: fields}
	for _, field := range fields {
		f.widgets = append(f.widgets, fieldWidget(field))
	}
	return f
}

func fieldWidget(field question.Field) widget {
	placeholder, typed := map[question.Widget]string{
		question.TextWidget: "", question.NumberWidget: "a number", question.JSONWidget: "JSON",
	}[field.Widget]
	if !typed {
		return newBoxes(field)
	}
	text, isText := field.Default.(string)
	if field.Default != nil && (!isText || field.Widget == question.JSONWidget) {
		text = string(encode(field.Default))
	}
	in := &input{edit.Field{Placeholder: placeholder}, field.Parse}
	in.Set(text)
	return in
}

// encode is for values that came from JSON or from Field.Parse, and so cannot fail.
func encode(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // the user and the model read the answer
	_ = encoder.Encode(value)
	return json.RawMessage(strings.TrimSpace(out.String()))
}

func (f *form) label(i int, focused bool) styled.Line {
	style := styled.Plain
	if focused {
		style = styled.Cyan.Bold(true)
	}
	label := styled.New(styled.Inline(f.fields[i].Label), style)
	if f.fields[i].Required {
		label = label.Add("*", styled.Yellow)
	}
	return label
}

func (f *form) layOut(width int, focused bool) (l layout) {
	column, legend := 0, styled.Line(nil)
	for i, field := range f.fields {
		column = max(column, min(f.label(i, false).Width(), width/3))
		if field.Required {
			legend = styled.New("  * ", styled.Yellow).Add("required", styled.Dim)
		}
	}
	indent := column + 2*styled.Gutter.Width()
	for i, field := range f.fields {
		top, mark, current := len(l.rows), styled.Gutter, focused && i == f.at
		if current {
			mark = styled.New("▸ ", styled.Cyan.Bold(true))
		}
		labels := styled.Hang(mark, styled.Gutter, f.label(i, current).Wrap(column))
		control := f.widgets[i].layOut(width-indent, current)
		rows := control.rows
		if field.Description != "" {
			rows = append(rows, styled.New(styled.Inline(field.Description), styled.Dim).Wrap(width-indent)...)
		}
		l.rows = append(l.rows, sideBySide(labels, rows, indent)...)
		if i != f.at {
			continue
		}
		l.from, l.to = top, len(l.rows)
		if l.to-l.from > inputRows {
			l.from, l.to = top+control.from, top+control.to
		}
		if control.cursor != nil {
			l.cursor = new(control.cursor.Add(image.Pt(indent, top)))
		}
	}
	buttons := buttonLabel("Submit", f.at == len(f.fields), focused)
	for i, refusal := range f.refusals {
		buttons = styled.Join(buttons, buttonLabel(refusal.label, f.at == len(f.fields)+1+i, focused))
	}
	l.rows = append(l.rows, nil, styled.Join(buttons, legend))
	if f.onButton() {
		l.from, l.to = len(l.rows)-1, len(l.rows)
	}
	return l
}

func sideBySide(left, right []styled.Line, indent int) []styled.Line {
	rows := make([]styled.Line, max(len(left), len(right)))
	copy(rows, left)
	for i, row := range right {
		rows[i] = styled.Join(rows[i], styled.Spaces(indent-rows[i].Width()), row)
	}
	return rows
}

func (f *form) onButton() bool { return f.at >= len(f.fields) }

// key takes every key except Enter on the button, so that a mistyped key does not go to the draft.
func (f *form) key(key *tcell.EventKey) bool {
	stops := len(f.fields) + 1 + len(f.refusals)
	switch k := key.Key(); {
	case edit.IsEnter(key) && f.onButton():
		return false
	case edit.IsEnter(key), k == tcell.KeyTab:
		f.at = (f.at + 1) % stops
	case k == tcell.KeyBacktab:
		f.at = (f.at + stops - 1) % stops
	case !f.onButton() && f.widgets[f.at].key(key):
	case k == tcell.KeyDown, k == tcell.KeyRight && f.onButton():
		f.at = min(f.at+1, stops-1)
	case k == tcell.KeyUp, k == tcell.KeyLeft && f.at > len(f.fields):
		f.at = max(f.at-1, 0)
	}
	return true
}

// Insert drops the text unless the field that has the focus takes text.
func (f *form) Insert(text string) {
	if f.onButton() {
		return
	}
	if in, ok := f.widgets[f.at].(inserter); ok {
		in.Insert(text)
	}
}

func (f *form) value() any {
	if f.at > len(f.fields) {
		return f.refusals[f.at-len(f.fields)-1].answer
	}
	object := map[string]any{}
	for i, field := range f.fields {
		if value := f.widgets[i].value(); value != nil {
			object[field.Name] = value
		}
	}
	return object
}

func (f *form) hint() string {
	const moving = "Tab or ↑/↓ to move"
	if f.onButton() {
		return moving
	}
	return moving + " · " + f.widgets[f.at].hint()
}

// moveToInvalidField moves to the field that a refusal names first, if it names one.
func (f *form) moveToInvalidField(refusal string) {
	for i, field := range f.fields {
		if strings.HasPrefix(refusal, field.Label+": ") || strings.HasPrefix(refusal, field.Label+" is required") {
			f.at = i
			return
		}
	}
}
