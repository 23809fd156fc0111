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
