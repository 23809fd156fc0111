package transcript

import "strings"

// TodoStatus is how far an item of the model's plan has come.
type TodoStatus string

// The statuses of a Todo.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
)

// Todo is one item of the model's plan. Its Text is not yet safe to print.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}

// String is the item as one checkbox line.
func (t Todo) String() string {
	box := "[ ] "
	switch t.Status {
	case TodoInProgress:
		box = "[>] "
	case TodoCompleted:
		box = "[x] "
	}
	return box + strings.TrimSpace(Line(t.Text))
}

// ParseTodo reads a line that String wrote. Any other has no Status.
func ParseTodo(line string) Todo {
	for _, status := range []TodoStatus{TodoPending, TodoInProgress, TodoCompleted} {
		if text, is := strings.CutPrefix(line, Todo{Status: status}.String()); is {
			return Todo{strings.TrimSpace(text), status}
		}
	}
	return Todo{Text: line}
}
