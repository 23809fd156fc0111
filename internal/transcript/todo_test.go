package transcript

import (
	"fmt"
	"testing"
)

func TestOnlyATodoCallWithItemsSetsTheList(t *testing.T) {
	for _, c := range []struct{ name, arguments, want string }{
		{"todo", `{"items":[{"text":"a\nb\u001b","status":"in_progress"}]}`, "[[>] a b␛] true"},
		{"todo", `{"items":[]}`, "[] true"},
		{"todo", `{}`, "[] false"},
		{"todo", `{"items":["a"]}`, "[] false"},
		{"read", `{"items":[]}`, "[] false"},
	} {
		if got := fmt.Sprint(Call{Name: c.name, Arguments: []byte(c.arguments)}.Todos()); got != c.want {
			t.Errorf("%s %s gives %s", c.name, c.arguments, got)
		}
	}
}
