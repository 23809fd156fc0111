package transcript

import (
	"cmp"
	"strings"

	"agent/internal/transcript"
	"agent/internal/view"
)

// entryText returns the text that copying one entry gives.
func entryText(e *transcript.Entry) string {
	card := view.CardOf(e)
	return cmp.Or(e.Text, card.Diff, card.Text(), card.Subject, e.Reasoning)
}

// Text returns the whole conversation as plain text, with the marks that it has on the screen.
func (v *View) Text() string {
	v.LoadEarlier()
	var parts []string
	for _, e := range v.fold.Entries {
		text := e.Text
		switch card := view.CardOf(e); {
		case e.Kind == transcript.UserEntry:
			text = "› " + text
		case card.ByUser:
			text = card.Text()
		case e.Kind == transcript.ToolEntry:
			text = StateMark(card.State).String() + card.Name("/") + " " + card.Subject + "\n" + cmp.Or(card.Diff, card.Text())
		}
		for _, file := range e.Files {
			text += "\n▪ " + file.Name
		}
		if text := strings.Trim(text, "\n"); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}
