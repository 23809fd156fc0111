package transcript

import "testing"

func TestATodoIsOneLineThatReadsBack(t *testing.T) {
	for _, status := range []TodoStatus{TodoPending, TodoInProgress, TodoCompleted} {
		if got := ParseTodo(Todo{"a\nb\x1b", status}.String() + "\n"); got != (Todo{"a b␛", status}) {
			t.Errorf("%s came back as %#v", status, got)
		}
	}
	if got := ParseTodo("The list is empty."); got != (Todo{Text: "The list is empty."}) {
		t.Errorf("another line is %#v", got)
	}
}
