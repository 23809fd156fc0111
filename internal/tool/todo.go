package tool

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agent/internal/policy"
	"agent/internal/transcript"
)

const todoSchema = `{"type":"object","properties":{"items":{"type":"array","items":{"type":"object","properties":{
"text":{"type":"string"},
"status":{"type":"string","enum":["pending","in_progress","completed"]}
},"required":["text","status"]}}},"required":["items"],"additionalProperties":false}`

const (
	maxTodos     = 50
	maxTodoBytes = 500
)

// todoTool lets the model keep its plan. It holds no state:
// the list is the arguments of the last call.
func todoTool() Tool {
	t := Tool{Name: "todo", Effects: Reads, Card: transcript.Display{Kind: transcript.TodoCard}}
	return define(t, todoSchema, func(_ context.Context, _ Call, args struct{ Items []transcript.Todo }) (*Action, error) {
		if len(args.Items) > maxTodos {
			return nil, fmt.Errorf("%d items are too many; keep to %d", len(args.Items), maxTodos)
		}
		var lines []string
		for i, item := range args.Items {
			if strings.TrimSpace(item.Text) == "" || len(item.String()) > maxTodoBytes {
				return nil, fmt.Errorf("item %d needs a text of one short line", i+1)
			}
			lines = append(lines, item.String())
		}
		list := cmp.Or(strings.Join(lines, "\n"), "(the list is empty)")
		return &Action{
			Needs:   []policy.Access{{Tool: t.Name, Harmless: true}},
			Preview: transcript.Preview{Title: "Update the to-do list", Text: list},
			Run: func(context.Context) (Result, error) {
				return Result{Text: list, Details: transcript.Details{Todos: args.Items}}, nil
			},
		}, nil
	})
}
