package transcript

import (
	"encoding/json"
	"strings"
)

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

// Todos returns the list that c sets, if it is a call of todo. The list is in
// force once the call's result is CallOK, and may be empty.
func (c Call) Todos() (items []Todo, ok bool) {
	var args struct{ Items []Todo }
	if c.Name != "todo" || json.Unmarshal(c.Arguments, &args) != nil {
		return nil, false
	}
	return args.Items, args.Items != nil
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
