package render

import (
	"strings"

	"agent/internal/transcript"
)

var todoWords = map[transcript.TodoStatus]string{
	transcript.TodoPending: "To do", transcript.TodoInProgress: "In progress", transcript.TodoCompleted: "Done",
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
