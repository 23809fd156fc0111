package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agent/internal/checkpoint"
	"agent/internal/hook"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// toolCall is one call on its way through the pipeline. Each step fills in what the next needs.
type toolCall struct {
	transcript.Call
	// byUser is set for a command that the user typed after a "!".
	byUser bool

	tool   tool.Tool
	action *tool.Action
	// permission is what the PreToolUse hooks say about asking the user, and askReason why they want that.
	permission hook.Permission
	askReason  string
	// needs are the action's, completed by Locate.
	needs   []policy.Access
	verdict judgement
	result  transcript.ToolResult
	// checkpoint is the run's first state of the workspace, if the call can change files.
	checkpoint checkpoint.ID
	// blobs are the files to commit with result.
	blobs []store.Blob
}

func newToolCall(call transcript.Call, anchor transcript.Anchor) *toolCall {
	return &toolCall{Call: call, result: transcript.ToolResult{Anchor: anchor, Tool: call.Name}}
}

// refusal is the error of a step that keeps a call from running. It becomes the call's
// result, and the run goes on.
type refusal struct {
	state transcript.State
	text  string
}

func (r refusal) Error() string { return r.text }

func failedCall(format string, args ...any) error {
	return refusal{transcript.CallFailed, fmt.Sprintf(format, args...)}
}

// runCall is the pipeline that every call takes, whether it comes from the main agent, a
// subagent or the user, and whether its tool is built in or an MCP server's. If runCall
// returns an error, the run ends and Conclude gives the call its result.
func (r *run) runCall(ctx context.Context, c *toolCall) error {
	for _, step := range []func(context.Context, *toolCall) error{
		r.prepare, r.hooksBefore, r.checkPolicy, r.seekApproval, r.checkpointBefore, r.execute, r.hooksAfter, r.checkpointAfter,
	} {
		err := step(ctx, c)
		if refused, ok := errors.AsType[refusal](err); ok {
			c.result.State, c.result.Text = refused.state, refused.text
			break
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(r.record(c), r.haltedByHook())
}

// prepare has the tool check the arguments and work out what it would do. It changes nothing.
func (r *run) prepare(ctx context.Context, c *toolCall) error {
	called, found := r.findTool(c.Name)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.Invalid != "":
		return failedCall("%s", c.Invalid)
	case !found:
		return failedCall("there is no tool %.80q; the tools are %s", c.Name, strings.Join(r.toolNames(), ", "))
	}
	origin := transcript.Origin{Kind: transcript.ByModel, Session: r.Session.ID(), Run: r.Start.Body.(transcript.User).ID, Call: c.ID}
	input := tool.Call{Arguments: c.Arguments, Origin: origin, Anchor: c.result.Anchor}
	if r.parent == nil && r.Approve != nil { // Someone is there to watch the output.
		input.Progress = func(text string) { r.Session.ShowOutput(input.Anchor, text) }
	}
	action, err := called.Prepare(ctx, input)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return failedCall("%v", err)
	case action.Edit != nil && r.Session.HoldsKey(action.Edit.Before) && bytes.Contains(action.Edit.After, []byte(store.Concealed)):
		return failedCall("%s stands for a key that you are not shown, and writing it would destroy that key: edit only the other lines", store.Concealed)
	}
	c.tool, c.action = called, action
	return nil
}

// execute commits the call's start, runs its action, and fills in c.result.
func (r *run) execute(ctx context.Context, c *toolCall) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	start := transcript.ToolStart{Anchor: c.result.Anchor, Tool: c.Name, Checkpoint: string(c.checkpoint)}
	var contents []store.Blob
	if edit := c.action.Edit; edit != nil {
		r.shared.editing.Lock()
		defer r.shared.editing.Unlock()
		start.Edit, contents = r.tracker().RecordEdit(*edit, c.checkpoint)
	}
	if err := r.commit(start, contents...); err != nil {
		return err
	}

	output, blocked, err := r.runAction(ctx, c)
	result := &c.result
	result.Details = output.Details
	switch {
	case err == nil:
		result.State, result.Text, result.Diff, result.Seen = transcript.CallOK, output.Text, c.action.Preview.Diff, output.Seen
		result.Files, c.blobs = store.Attach(output.Media)
		if c.action.Edit != nil { // The model knows what it wrote without waiting for the result.
			r.history.written = append(r.history.written, output.Seen)
		}
	case errors.Is(err, tool.ErrNobody):
		result.State, result.Text = transcript.CallBlocked, err.Error()
	case ctx.Err() != nil:
		result.State, result.Text = transcript.CallInterrupted, appendLine(output.Text, "interrupted before it finished")
	default:
		result.State, result.Text = transcript.CallFailed, appendLine(output.Text, err.Error())
	}
	if blocked && ctx.Err() == nil {
		result.State = transcript.CallBlocked
	}
	result.Instructions, err = r.nestedInstructions(c.action)
	return err
}

// record commits the call's result, and counts the call towards the detection of loops.
func (r *run) record(c *toolCall) error {
	if c.action == nil || !c.action.Polls {
		r.repeats.add(c.Call, c.result)
	}
	return r.commit(c.result, c.blobs...)
}

func appendLine(text, line string) string {
	text = strings.TrimRight(text, "\n")
	if text == "" {
		return line
	}
	return text + "\n" + line
}
