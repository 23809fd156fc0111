package tool

import (
	"slices"
	"strings"
	"testing"

	"agent/internal/policy"
)

func TestTodoAnswersWithTheList(t *testing.T) {
	b := newBench(t, nil)
	item := func(text, status string) object { return object{"text": text, "status": status} }
	list := func(items ...object) object { return object{"items": append([]object{}, items...)} }
	b.gives("todo", list(item("a", "completed"), item("b\n[x] c", "in_progress"), item("d", "pending")), "[x] a\n[>] b [x] c\n[ ] d")
	b.gives("todo", list(), "(the list is empty)")
	b.judged(b.prepared("todo", list()), policy.Allow)
	b.fails("todo", list(item("a", "done")), "in_progress")
	b.fails("todo", list(item(" ", "pending")), "item 1")
	b.fails("todo", list(item(strings.Repeat("a", 600), "pending")), "short line")
	b.fails("todo", list(slices.Repeat([]object{item("a", "pending")}, 51)...), "too many")
}
