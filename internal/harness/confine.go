package harness

import (
	"context"
	"slices"

	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// What the model is advised when the sandbox has stopped a command.
const (
	adviceToLeave = "If the task needs this, call shell again with unsandboxed and a reason, and the user will be asked."
	adviceToPlan  = "Commands can only read while you are planning: put this step in the plan."
)

// judgeCommand completes the rules' verdict on a command that they do not deny, and decides where it runs.
func (r *run) judgeCommand(c *toolCall, j judgement) (judgement, error) {
	planning := j.mode == policy.Planning
	switch {
	case planning && r.PlansRefuseCommands:
		return j, errPlanning
	case c.action.Command.Unsandboxed:
		j.confinement = transcript.Unsandboxed
		if r.Yes && !planning && !j.MustAsk() {
			j.Effect = policy.Allow
		}
	case planning:
		if !r.Sandboxes.Available() {
			return j, errPlanning
		}
		j.confinement = transcript.ReadOnlySandbox
		if !j.MustAsk() {
			j.Effect = policy.Allow
		}
	case j.mode == policy.Auto:
		if err := r.Sandboxes.CheckAuto(); err != nil {
			return j, failedCall("%v", err)
		}
		j.confinement = transcript.Sandboxed
	case j.MustAsk():
	case r.Yes:
		j.Effect = policy.Allow
	case j.Effect == policy.Ask && r.InTerminal && r.shared.rules().OnlyReads(c.needs[0]) && r.Sandboxes.Available():
		j.Effect, j.confinement = policy.Allow, transcript.ReadOnlySandbox
	}
	return j, nil
}

// runAction runs a call's action where its judgement says. blocked is set if its command or page wanted a host that nobody
// was there to approve.
func (r *run) runAction(ctx context.Context, c *toolCall) (result tool.Result, blocked bool, err error) {
	switch confinement := c.verdict.confinement; {
	case c.action.Page != nil:
		result, blocked, err = r.runPage(ctx, c)
	case confinement == transcript.Sandboxed, confinement == transcript.ReadOnlySandbox:
		result, blocked, err = r.runSandboxed(ctx, c)
	default:
		result, err = r.runUnconfined(ctx, c)
	}
	result.Details.Sandbox = c.verdict.confinement
	return result, blocked, err
}

func (r *run) runSandboxed(ctx context.Context, c *toolCall) (result tool.Result, blocked bool, err error) {
	box, command := r.sandbox(), c.action.Command
	confined := &tool.Sandbox{Session: box.Session, ReadOnly: c.verdict.confinement == transcript.ReadOnlySandbox, Advice: adviceToLeave}
	if c.verdict.mode == policy.Planning {
		confined.Advice = adviceToPlan
	}
	// A command that runs unasked because it seemed only to read must not lead to a question after all.
	asker := hostAsker{command: c.action.Preview.Command, mayAsk: !confined.ReadOnly || c.verdict.mode == policy.Planning}
	command.Sandbox = confined
	if command.Background {
		confined.AllowHost = func(ctx context.Context, address string) error { return box.allowJobHost(ctx, asker, address) }
		result, err = c.action.Run(ctx)
		return result, false, err
	}
	asker.anchor, asker.questions = c.result.Anchor, newHostQuestions(ctx)
	defer asker.questions.close()
	confined.AllowHost = func(ctx context.Context, address string) error { return r.allowHost(ctx, asker, address) }
	result, err = c.action.Run(ctx)
	return result, asker.questions.blocked.Load(), err
}

// runUnconfined tells the session's sandbox, if it has one, of a call that may change protected files. The sandbox
// would otherwise blame that change on a job, and put the files back.
func (r *run) runUnconfined(ctx context.Context, c *toolCall) (result tool.Result, err error) {
	box := r.shared.sandbox.Load()
	guardedEdit := c.action.Edit != nil && slices.ContainsFunc(c.needs, policy.Access.IsProtected)
	foreground := c.action.Command != nil && !c.action.Command.Background
	if box == nil || !foreground && !guardedEdit {
		return c.action.Run(ctx)
	}
	defer box.forgetProtected()
	box.Unconfined(func() { result, err = c.action.Run(ctx) })
	return result, err
}

// rulesWithTempDir returns the run's rules. They treat the sandbox's temporary folder as a part of the workspace,
// so that the file tools reach what commands leave there.
func (s *sharedState) rulesWithTempDir() *policy.Policy {
	if box := s.sandbox.Load(); box != nil && box.TempDir() != "" {
		return s.rules().WithFolders([]string{box.TempDir()})
	}
	return s.rules()
}

// sandbox returns the session's sandbox, which it creates if need be.
func (r *run) sandbox() *sessionSandbox {
	r.shared.creatingSandbox.Do(func() {
		if r.shared.sandbox.Load() == nil {
			r.shared.sandbox.Store(r.Sandboxes.create(r))
		}
	})
	return r.shared.sandbox.Load()
}

// attachSandbox lets the session's jobs ask for hosts until the returned function is called.
func (r *run) attachSandbox(ctx context.Context) (detach func()) {
	r.shared.jobQuestions = newHostQuestions(ctx)
	r.shared.sandbox.Store(r.Sandboxes.resume(r))
	return func() {
		r.shared.jobQuestions.close()
		if box := r.shared.sandbox.Load(); box != nil {
			box.endRun()
		}
	}
}

// The notes that tell the model of auto mode. lastNote finds them by autoPrefix.
const (
	autoPrefix = "[Auto mode "
	autoNote   = autoPrefix + "is on: edits in the workspace and commands run without asking. Commands run in a sandbox. " +
		"They can write to the workspace, $TMPDIR (not /tmp) and toolchains' caches, but not to git's hooks or config. " +
		"They cannot read credentials or .env files, and the user is asked about each new host. " +
		"Set unsandboxed only after the sandbox has made a command fail.]"
	autoOverNote = autoPrefix + "is over.]"
)

// autoModeNote tells the model that auto mode has begun or ended. It is empty if the model knows.
func (r *run) autoModeNote(mode policy.Mode) transcript.Notice {
	switch told := r.lastNote(autoPrefix) == autoNote; {
	case mode == policy.Auto && !told:
		return transcript.Notice{ForModel: autoNote}
	case mode != policy.Auto && told:
		return transcript.Notice{ForModel: autoOverNote}
	}
	return transcript.Notice{}
}
