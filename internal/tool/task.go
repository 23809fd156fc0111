package tool

import (
	"context"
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

// Delegate runs a subagent to its end, and returns its last reply.
type Delegate func(ctx context.Context, task transcript.Task) (report string, err error)

// Task returns task, whose subagents may have one of profiles.
func Task(env Env, profiles policy.Profiles, delegate Delegate) Tool {
	t := define("task", taskSchema, func(_ context.Context, call Call, task transcript.Task) (*Action, error) {
		if strings.TrimSpace(task.Prompt) == "" {
			return nil, errors.New("the prompt is empty")
		}
		if task.Profile != "" {
			if _, err := profiles.Find(task.Profile); err != nil {
				return nil, err
			}
		}
		task.Anchor, task.Name = call.Anchor, fmt.Sprintf("%.40s", strings.TrimSpace(transcript.Line(task.Name)))
		return &Action{
			Needs:   []policy.Access{{Tool: "task", Subject: task.Profile}},
			Preview: transcript.Preview{Title: "Start a subagent", Text: task.Prompt},
			Run: func(ctx context.Context) (Result, error) {
				report, err := delegate(ctx, task)
				return Result{Text: env.Bound(report)}, err
			},
		}, nil
	})
	t.Parallel = true
	var listed []string
	for _, p := range profiles {
		if p.Name != policy.Build && p.Name != policy.Guest {
			listed = append(listed, strings.TrimSuffix(fmt.Sprintf("%s (%.200s)", p.Name, p.Description), " ()"))
		}
	}
	if len(listed) > 0 {
		t.Description += " profile, if not yours: " + strings.Join(listed, ", ") + "."
	}
	return t
}
