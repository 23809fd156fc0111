package harness

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/hook"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

const (
	// maxQuotedArguments limits the updated arguments that a notice repeats.
	maxQuotedArguments = 2000
	// maxHookDiff limits the diff that shows the model what a hook did to an edited file.
	maxHookDiff = 12 << 10
)

// hasHooks reports whether a call's hooks run. As in Claude Code, the user's own command has none.
func (r *run) hasHooks(c *toolCall) bool { return r.shared.hooks != nil && !c.byUser }

func (r *run) callEvent(name string, c *toolCall) hook.Event {
	event := r.hookEvent(name, nil)
	event.Call = &hook.Call{ID: c.ID, Tool: c.Name, Arguments: c.Arguments, Needs: c.action.Needs}
	return event
}

// hooksBefore runs the PreToolUse hooks. If they update the arguments, it prepares the call again, so that the
// policy and the user judge what will really run.
func (r *run) hooksBefore(ctx context.Context, c *toolCall) error {
	if !r.hasHooks(c) {
		return nil
	}
	outcome := r.fireHooks(ctx, r.callEvent(config.PreToolUse, c))
	if err := r.recordHooks(outcome); err != nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case outcome.Blocked:
		return refusal{transcript.CallDenied, "denied by the user's PreToolUse hook: " + outcome.Reason}
	case r.haltedByHook() != nil:
		return refusal{transcript.CallDenied, "not run, because a hook ended the turn"}
	}
	c.permission, c.askReason = outcome.Permission, outcome.AskReason
	if outcome.Arguments != nil {
		c.Arguments = outcome.Arguments
		text := fmt.Sprintf("A PreToolUse hook changed the arguments of %s to %s", c.Name, tool.Clip(r.Session.Conceal(string(c.Arguments)), maxQuotedArguments))
		if err := r.commit(transcript.Notice{Text: text, ForModel: "[" + text + "]"}); err != nil {
			return err
		}
		if err := r.prepare(ctx, c); err != nil {
			return err
		}
	}
	if c.permission == hook.Ask {
		c.action.Preview.Text = appendLine(c.action.Preview.Text, strings.TrimSpace("A hook asks for your approval. "+outcome.AskReason))
	}
	return nil
}

// followHooks applies the hooks' "ask" or "allow" to a call that the rules and the mode have not refused. An "allow" counts
// for no more than a broad allow rule: the user is still asked about an ask rule, a protected file and leaving the sandbox.
func (r *run) followHooks(c *toolCall, j judgement) judgement {
	alwaysAsks := func(need policy.Access) bool { return need.Unsandboxed || need.Tool == "edit" && need.IsProtected() }
	switch {
	case c.permission == hook.Ask:
		j.Effect, j.Grants = policy.Ask, nil // No rule would keep the hook from asking again.
	case c.permission == hook.Allow && !j.MustAsk() && !r.shared.hooks.forVisitor && !slices.ContainsFunc(c.needs, alwaysAsks):
		j.Effect = policy.Allow
	}
	return j
}

// hookAskNote says that a hook wants an approval, if one does.
func (c *toolCall) hookAskNote() string {
	if c.permission != hook.Ask {
		return ""
	}
	return " (" + strings.TrimSpace("a hook asks for it. "+transcript.Line(c.askReason)) + ")"
}

// hooksAfter runs the PostToolUse hooks of a call that has succeeded. It comes before the call's checkpoint, which
// so includes what they change. An interrupt ends the hooks, and the call keeps its result.
func (r *run) hooksAfter(ctx context.Context, c *toolCall) error {
	if !r.hasHooks(c) || c.result.State != transcript.CallOK {
		return nil
	}
	event := r.callEvent(config.PostToolUse, c)
	event.Call.Result = new(c.result) // An asynchronous hook needs a copy.
	if !r.shared.hooks.Matches(event) {
		return nil
	}
	outcome := r.fireHooks(ctx, event)
	if outcome.Blocked {
		outcome.Context = append(outcome.Context, outcome.Reason)
		outcome.Messages = append(outcome.Messages, "A PostToolUse hook tells the model: "+outcome.Reason)
	}
	if c.action.Edit != nil {
		r.showHookChanges(c)
	}
	return r.recordHooks(outcome)
}

// showHookChanges tells the model what a hook, such as a formatter, has made of the file that it edited. The model
// can then edit or overwrite the file without reading it again.
func (r *run) showHookChanges(c *toolCall) {
	edit, result := c.action.Edit, &c.result
	now, err := tool.Snap(r.Workspace, edit.Path)
	if err != nil || bytes.Equal(now.Data, edit.After) {
		return
	}
	read := c.action.Needs[0]
	read.Tool = "read"
	diff, isText := tool.Diff(edit.Path, edit.After, now.Data, false)
	if !isText || !now.Exists || len(diff) > maxHookDiff || r.shared.rules().Judge(read).Effect != policy.Allow {
		result.Text = appendLine(result.Text, "A hook then changed this file: read it again before you edit it.")
		return
	}
	result.Text = appendLine(result.Text, "A hook then changed this file, so base your next edit on the new lines:\n"+diff)
	if result.Seen.SHA256 != "" {
		result.Seen.SHA256 = store.Digest(now.Data)
		r.history.written = append(r.history.written, result.Seen)
	}
}
