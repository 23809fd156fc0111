package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

var errPlanning = refusal{transcript.CallDenied, "denied while planning, which is read-only"}

// judgement is what the rules and a mode make of a call that they do not refuse. Its Effect is Allow or Ask.
type judgement struct {
	policy.Verdict
	mode policy.Mode
	// confinement says where the call's command runs. It is empty for any other call.
	confinement transcript.Confinement
}

// checkPolicy judges the call by the rules and the mode. It refuses a call that is denied, and
// otherwise fills in c.verdict. The user's own command is always allowed.
func (r *run) checkPolicy(ctx context.Context, c *toolCall) (err error) {
	if c.byUser {
		c.verdict.Effect = policy.Allow
		return nil
	}
	c.needs = c.action.Needs
	mode := r.modeFor(c)
	// With --yes only the deny rules count, and they do not depend on Locate. But runUnconfined does.
	if !r.Yes || r.shared.sandbox.Load() != nil {
		c.needs = r.shared.rules().Locate(ctx, r.Workspace, r.Environ, c.needs)
	}
	c.verdict, err = r.judge(c, mode)
	return cmp.Or(ctx.Err(), err) // Locate or the wait for the mode may have been cut short.
}

func (r *run) judge(c *toolCall, mode policy.Mode) (judgement, error) {
	j, err := r.judgeByRules(c, mode)
	if err != nil {
		return j, err
	}
	return r.followHooks(c, j), nil
}

func (r *run) judgeByRules(c *toolCall, mode policy.Mode) (judgement, error) {
	j := judgement{Verdict: r.shared.rulesWithTempDir().JudgeIn(mode, c.needs...), mode: mode}
	switch {
	case j.Effect == policy.Deny:
		return j, deniedByRule(j.Verdict)
	case c.action.Command != nil:
		return r.judgeCommand(c, j)
	case mode == policy.Planning && !c.tool.Effects.ReadOnly():
		return j, errPlanning
	case r.Yes && !j.MustAsk():
		j.Effect = policy.Allow
	}
	return j, nil
}

func deniedByRule(verdict policy.Verdict) error {
	return refusal{transcript.CallDenied, "denied by the user's rule " + verdict.Rule}
}

// modeFor returns the mode that applies to a call. A call on which no mode has any bearing does not wait
// while the user is still choosing one.
func (r *run) modeFor(c *toolCall) policy.Mode {
	rules := r.shared.rules()
	if r.Mode == nil || c.tool.Effects.ReadOnly() && rules.JudgeIn(policy.Auto, c.needs...).Effect == rules.Judge(c.needs...).Effect {
		return policy.Asking
	}
	return r.currentMode()
}

// currentMode waits for the mode to settle, and returns it.
func (r *run) currentMode() policy.Mode {
	if r.Mode == nil {
		return policy.Asking
	}
	mode := r.Mode()
	r.shared.lastMode.Store(int32(mode))
	return mode
}

// seekApproval asks the user about a call that the policy has left undecided.
func (r *run) seekApproval(ctx context.Context, c *toolCall) error {
	if c.verdict.Effect == policy.Allow {
		return nil
	}
	if r.Approve == nil {
		return refusal{transcript.CallBlocked, blockedText(c.verdict.Grants) + askRuleNote(c.verdict.Verdict) + c.hookAskNote()}
	}
	if err := r.shared.lockApprovals(ctx); err != nil {
		return err
	}
	defer r.shared.unlockApprovals()
	for {
		// While this call waited, the user may have granted a rule that covers it, or changed the mode.
		if err := r.checkPolicy(ctx, c); err != nil || c.verdict.Effect == policy.Allow {
			return err
		}
		decision, err := r.approve(ctx, transcript.Approval{
			Anchor: c.result.Anchor, Tool: c.Name, Preview: c.action.Preview, Grants: c.verdict.Grants,
			Modes: r.modesAllowing(c), Unsandboxed: c.verdict.confinement == transcript.Unsandboxed,
		}, c.needs...)
		if err != nil {
			return err
		}
		if decision.Mode == "" {
			return r.followMode(ctx, c)
		}
	}
}

// followMode applies the mode to a call that has been approved, since the user may have changed it meanwhile.
func (r *run) followMode(ctx context.Context, c *toolCall) error {
	now, err := r.judge(c, r.modeFor(c))
	if now.mode == policy.Planning && c.verdict.mode != policy.Planning && now.confinement == transcript.Unsandboxed {
		err = errPlanning
	}
	c.verdict = now
	return cmp.Or(ctx.Err(), err)
}

// modesAllowing names the modes in which a call would run unasked, if the user has a way to change to them.
func (r *run) modesAllowing(c *toolCall) (names []string) {
	if !r.ModeCanChange {
		return nil
	}
	for _, mode := range []policy.Mode{policy.AcceptingEdits, policy.Planning, policy.Auto} {
		if j, err := r.judge(c, mode); err == nil && j.Effect == policy.Allow && (mode != policy.Auto || r.Sandboxes.Available()) {
			names = append(names, mode.String())
		}
	}
	return names
}

// approve puts a request for needs to the user, and applies the rules that they grant. A denial is a refusal.
// The caller must have called lockApprovals.
func (r *run) approve(ctx context.Context, request transcript.Approval, needs ...policy.Access) (transcript.Decision, error) {
	request.ID = transcript.NewID()
	if r.parent != nil {
		request.Title = fmt.Sprintf("Subagent “%s”: %s", r.name, request.Title)
	}
	decision, err := r.Approve(ctx, r.actor, request, func(edited []string) error { return r.shared.rules().CheckGrants(edited, needs...) })
	switch {
	case errors.Is(err, tool.ErrNobody):
		return decision, refusal{transcript.CallBlocked, blockedText(request.Grants)}
	case err != nil:
		return decision, err
	case decision.Choice == transcript.Deny && decision.Message != "":
		return decision, refusal{transcript.CallDenied, "denied by the user, who says: " + decision.Message}
	case decision.Choice == transcript.Deny:
		return decision, refusal{transcript.CallDenied, "denied by the user"}
	}
	return decision, r.shared.grant(slices.Concat(decision.Grants, decision.Saved))
}

// askRuleNote names the ask rule behind a verdict, if there is one.
func askRuleNote(verdict policy.Verdict) string {
	if !verdict.MustAsk() {
		return ""
	}
	return fmt.Sprintf(" (their ask rule %.300s requires it)", verdict.Rule)
}

func blockedText(grants []string) string {
	text := "blocked: this needs the user's approval, and nobody is here to give it"
	if len(grants) > 0 {
		text += fmt.Sprintf(" (they can allow it with the rule %.300s)", strings.Join(grants, " and "))
	}
	return text
}

// lockApprovals waits until no other approval of the run is open.
func (s *sharedState) lockApprovals(ctx context.Context) error {
	select {
	case s.approving <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *sharedState) unlockApprovals() { <-s.approving }
