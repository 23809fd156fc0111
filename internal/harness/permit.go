package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

const deniedWhilePlanning = "denied while planning, which is read-only"

// permit consults the policy and then the user. If the action may not run, it
// says why in answer.
func (r *run) permit(ctx context.Context, action *tool.Action, answer *transcript.ToolResult) (bool, error) {
	verdict := r.judge(ctx, answer.Tool, action)
	if verdict.Effect == policy.Ask && r.Approve != nil {
		select {
		case r.team.asking <- struct{}{}:
			defer func() { <-r.team.asking }()
		case <-ctx.Done():
			return false, ctx.Err()
		}
		verdict = r.judge(ctx, answer.Tool, action) // the answer that it waited behind may cover it
	}
	if err := ctx.Err(); err != nil { // the verdict may have been cut short
		return false, err
	}
	switch {
	case verdict.Effect == policy.Deny && verdict.Rule == "":
		answer.State, answer.Text = transcript.CallDenied, deniedWhilePlanning
		return false, nil
	case verdict.Effect == policy.Deny:
		answer.State, answer.Text = transcript.CallDenied, "denied by the user's rule "+verdict.Rule
		return false, nil
	case verdict.Effect == policy.Allow:
		return true, nil
	case r.Approve == nil:
		answer.State, answer.Text = transcript.CallBlocked, "blocked: this needs the user's approval, and nobody is here to give it"
		if len(verdict.Grants) > 0 {
			answer.Text += fmt.Sprintf(" (they can allow it with the rule %.300s)", strings.Join(verdict.Grants, " and "))
		}
		return false, nil
	}

	request := transcript.Approval{ID: transcript.NewID(), Anchor: answer.Anchor, Tool: answer.Tool, Preview: action.Preview, Grants: verdict.Grants}
	if r.parent != nil {
		request.Title = fmt.Sprintf("Subagent “%s”: %s", r.name, request.Title)
	}
	decision, err := r.Approve(ctx, r.actor, request)
	if err != nil {
		return false, err
	}
	if decision.Choice == transcript.Deny {
		if answer.State, answer.Text = transcript.CallDenied, "denied by the user"; decision.Message != "" {
			answer.Text += ", who says: " + decision.Message
		}
		return false, nil
	}
	if err := r.team.grant(slices.Concat(decision.Grants, decision.Saved)); err != nil {
		return false, err
	}
	if r.modeFor(answer.Tool) == policy.Planning { // it was chosen while the approval was open
		answer.State, answer.Text = transcript.CallDenied, deniedWhilePlanning
		return false, ctx.Err()
	}
	return true, nil
}

// judge gives the rules' verdict under the mode. A denial that names no rule is the mode's.
func (r *run) judge(ctx context.Context, name string, action *tool.Action) policy.Verdict {
	mode, rules, needs := r.modeFor(name), r.team.rules(), action.Needs
	if !r.Yes { // under which only the deny rules count
		needs = rules.Locate(ctx, r.Workspace, r.Environ, needs)
	}
	verdict := rules.Judge(needs...)
	unaccepted := slices.ContainsFunc(needs, func(need policy.Access) bool { return !mode.Accepts(need) })
	switch {
	case verdict.Effect == policy.Deny:
	case mode == policy.Planning:
		return policy.Verdict{Effect: policy.Deny}
	case r.Yes || !unaccepted:
		verdict.Effect = policy.Allow
	}
	return verdict
}

// modeFor returns the mode that binds a tool. None binds a tool that changes nothing,
// so its calls need not wait while the user is choosing one.
func (r *run) modeFor(name string) policy.Mode {
	if r.Mode == nil || !r.changes(name) {
		return policy.Asking
	}
	return r.Mode()
}

// changes reports whether a tool can change anything outside the session. An MCP
// server says so itself, of the tools that may run side by side.
func (r *run) changes(name string) bool {
	t, _ := r.tool(name)
	return !t.Parallel && !slices.Contains([]string{"todo", "job", "ask_user", "channel_send"}, name)
}
