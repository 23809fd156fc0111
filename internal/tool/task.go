package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agent/internal/policy"
	"agent/internal/transcript"
)

const taskSchema = `{"type":"object","properties":{
"name":{"type":"string"},
"prompt":{"type":"string"},
"profile":{"type":"string"}
},"required":["prompt"],"additionalProperties":false}`

// taskTool starts a subagent. It counts as read-only, since each call of the subagent is judged by itself.
func taskTool(env Env) Tool {
	if env.Delegate == nil {
		return Tool{}
	}
	t := define(Tool{Name: "task", Effects: Reads, Parallel: true, Subject: taskSubject}, taskSchema, func(_ context.Context, call Call, task transcript.Task) (*Action, error) {
		if strings.TrimSpace(task.Prompt) == "" {
			return nil, errors.New("the prompt is empty")
		}
		if task.Profile != "" {
			if _, err := env.Profiles.Find(task.Profile); err != nil {
				return nil, err
			}
		}
		task.Anchor, task.Name = call.Anchor, fmt.Sprintf("%.40s", strings.TrimSpace(transcript.Line(task.Name)))
		return &Action{
			Needs:   []policy.Access{{Tool: "task", Subject: task.Profile, Harmless: true}},
			Preview: transcript.Preview{Title: "Start a subagent", Text: task.Prompt},
			Run: func(ctx context.Context) (Result, error) {
				report, err := env.Delegate(ctx, task)
				return Result{Text: env.Bound(report)}, err
			},
		}, nil
	})
	var listed []string
	for _, p := range env.Profiles {
		if p.Name != policy.Build && p.Name != policy.Guest {
			listed = append(listed, strings.TrimSuffix(fmt.Sprintf("%s (%.1024s)", p.Name, p.Description), " ()"))
		}
	}
	if len(listed) > 0 {
		t.Description += " profile, if not yours: " + strings.Join(listed, ", ") + "."
	}
	return t
}

func taskSubject(arguments json.RawMessage) string {
	var task transcript.Task
	_ = json.Unmarshal(arguments, &task) // An argument of the wrong type is left out.
	return cmp.Or(task.Name, task.Profile, transcript.Shorten(transcript.Line(task.Prompt)))
}
