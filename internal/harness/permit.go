package harness

import (
	"context"
	"fmt"
	"strings"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// permit consults the policy and then the user. If the action may not run, it
// says why in answer.
func (r *run) permit(ctx context.Context, action *tool.Action, answer *transcript.ToolResult) (bool, error) {
	verdict := r.judge(action)
	if verdict.Effect == policy.Ask && r.Approve != nil {
		select {
		case r.team.asking <- struct{}{}:
			defer func() { <-r.team.asking }()
		case <-ctx.Done():
			return false, ctx.Err()
		}
		verdict = r.judge(action) // the answer that it waited behind may cover it
	}
	switch {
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
	choice, err := r.Approve(ctx, r.actor, request)
	switch {
	case err != nil:
		return false, err
	case choice == transcript.AllowSession:
		err = r.team.grant(verdict.Grants)
	case choice != transcript.AllowOnce:
		answer.State, answer.Text = transcript.CallDenied, "denied by the user"
		return false, nil
	}
	return true, err
}

func (r *run) judge(action *tool.Action) policy.Verdict {
	verdict := r.team.rules().Judge(action.Needs...)
	if verdict.Effect == policy.Ask && r.Yes {
		verdict.Effect = policy.Allow
	}
	return verdict
}
