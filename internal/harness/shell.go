package harness

import (
	"context"
	"strings"

	"agent/internal/tool"
	"agent/internal/transcript"
)

// userTimeout, in seconds, is the longest that shell takes: the user is there to interrupt.
const userTimeout = 86400

// shell runs a command that the user typed, and that so needs no approval. It is
// recorded as a call, and is shown, interrupted and recovered like one.
func (r *run) shell(ctx context.Context, command string) error {
	arguments, err := transcript.JSON(map[string]any{"command": strings.TrimSpace(command), "timeout_seconds": userTimeout})
	if err != nil {
		return err
	}
	call := transcript.Call{Name: "shell", Arguments: arguments}
	recorded, err := r.append(transcript.Assistant{Calls: []transcript.Call{call}, ByUser: true})
	if err != nil {
		return err
	}
	r.tools = tool.Workspace(r.toolEnv())
	answer := transcript.ToolResult{Anchor: transcript.Anchor{Seq: recorded.Seq}, Tool: call.Name, State: transcript.CallFailed}
	if action, failure := r.prepareCall(ctx, call, answer.Anchor); failure != nil {
		answer.Text = failure.Error()
	} else if _, err := r.execute(ctx, action, &answer); err != nil {
		return err
	}
	if _, err := r.append(answer); err != nil {
		return err
	}
	return ctx.Err()
}
