package render

import (
	"fmt"
	"strings"

	"agent/internal/transcript"
)

var todoWords = map[transcript.TodoStatus]string{
	transcript.TodoPending: "To do", transcript.TodoInProgress: "In progress", transcript.TodoCompleted: "Done",
}

// todosOf reads the list from a card's output. It gives nil for any other card.
func todosOf(card transcript.Card) (items []transcript.Todo) {
	if card.Tool != "todo" || card.State != transcript.CallOK {
		return nil
	}
	for line := range strings.Lines(card.Output) {
		if item := transcript.ParseTodo(line); item.Status != "" {
			items = append(items, item)
		}
	}
	return items
}

func todoTally(items []transcript.Todo) string {
	done := 0
	for _, item := range items {
		if item.Status == transcript.TodoCompleted {
			done++
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(items))
}

func (m *markup) todos(items []transcript.Todo) {
	m.add(`<ul class="todos">`)
	for _, item := range items {
		m.add(`<li data-status="%s"><span class="spoken">%s: </span>%s</li>`, item.Status, todoWords[item.Status], item.Text)
	}
	m.add(`</ul>`)
}

func todoMarkdown(items []transcript.Todo) string {
	var lines []string
	for _, item := range items {
		line := "- [ ] " + literal(item.Text)
		switch item.Status {
		case transcript.TodoCompleted:
			line = "- [x] " + literal(item.Text)
		case transcript.TodoInProgress:
			line += " *(in progress)*"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
