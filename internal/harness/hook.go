package harness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/config"
	"agent/internal/hook"
	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

const (
	// maxStopBlocks is how often in one run a Stop hook can send the model back to work.
	maxStopBlocks = 8
	// idleDelay is how long a terminal waits for the next message before the notification idle_prompt.
	idleDelay = time.Minute
)

// runHooks is what the agents of one run share of its hooks.
type runHooks struct {
	*hook.Session
	// forVisitor limits the hooks to those of calls, and keeps them from allowing one.
	forVisitor bool
	transcript hookTranscript
	// halt is set once a hook has asked to end the run.
	halt atomic.Pointer[hookHalt]
	// told holds the messages that the user has been shown in this run.
	told sync.Map
	// stopBlocks counts the Stop hooks' blocks. Only the main agent uses it.
	stopBlocks int
}

// hookHalt is the error of a run that a hook has ended. Its text is for the user.
type hookHalt string

func (h hookHalt) Error() string { return string(h) }

// attachHooks gives the run its hooks, if it has any. The caller must call detach when the run ends.
func (r *run) attachHooks(ctx context.Context) (detach func()) {
	forVisitor := r.Scope.HideUserState
	if r.Hooks == nil || forVisitor && !r.seesProject() {
		return func() {}
	}
	hooks := &runHooks{Session: r.Hooks.Session(r.Session.ID()), forVisitor: forVisitor}
	r.shared.hooks = hooks
	hooks.CancelNotification()
	notifies := !forVisitor && hooks.Has(config.Notification)
	if notifies {
		r.notifyOfRequests()
	}
	return func() {
		if ctx.Err() != nil {
			hooks.Interrupt()
			return
		}
		_ = r.recordBackgroundHooks() // Committing the Result reports a full disk.
		if idle := r.notification("idle_prompt", "The agent is waiting for your input"); notifies && r.Terminal && hooks.Matches(idle) {
			// The session may be closed by then, so the event must not refer to it.
			path := idle.Transcript()
			idle.Transcript, idle.Conceal = func() string { return path }, nil
			hooks.NotifyAfter(idleDelay, idle)
		}
	}
}

// notifyOfRequests makes each approval and each question for the user start the Notification hooks.
func (r *run) notifyOfRequests() {
	notify := func(ctx context.Context, kind, message string) {
		_ = r.recordHooks(r.shared.hooks.Run(ctx, r.notification(kind, message))) // Committing the request reports a full disk.
	}
	if approve := r.Approve; approve != nil {
		r.Approve = func(ctx context.Context, actor string, request transcript.Approval, checkRules func([]string) error) (transcript.Decision, error) {
			notify(ctx, "permission_prompt", "The agent needs your permission to use "+request.Tool)
			return approve(ctx, actor, request, checkRules)
		}
	}
	if ask := r.Ask; ask != nil {
		r.Ask = func(ctx context.Context, question transcript.Question) (transcript.Answer, error) {
			if question.Recipient == "" {
				notify(ctx, "elicitation_dialog", "The agent has a question for you")
			}
			return ask(ctx, question)
		}
	}
}

func (r *run) notification(kind, message string) hook.Event {
	event := r.hookEvent(config.Notification, map[string]any{"notification_type": kind, "message": message, "title": "agent"})
	event.Kind = kind
	return event
}

func (r *run) hookEvent(name string, fields map[string]any) hook.Event {
	event := hook.Event{
		Name: name, Mode: r.permissionMode(policy.Mode(r.shared.lastMode.Load())), Fields: map[string]any{}, Conceal: r.Session.Conceal,
		Transcript: func() string { return r.shared.hooks.transcript.write(r.Session, r.Workspace) },
	}
	maps.Copy(event.Fields, fields)
	if r.parent != nil {
		event.Fields["agent_id"], event.Fields["agent_type"] = r.actor, r.Profile.Name
	}
	return event
}

// permissionMode returns Claude Code's name for a mode.
func (r *run) permissionMode(mode policy.Mode) string {
	switch {
	case mode == policy.Planning:
		return "plan"
	case r.Yes:
		return "bypassPermissions"
	case mode == policy.AcceptingEdits:
		return "acceptEdits"
	case mode == policy.Auto:
		return "auto"
	}
	return "default"
}

// fireHooks runs the hooks of an event, and notes a request to end the run. The caller must record the Outcome.
func (r *run) fireHooks(ctx context.Context, event hook.Event) (outcome hook.Outcome) {
	hooks := r.shared.hooks
	if !hooks.Matches(event) {
		return hook.Outcome{}
	}
	event.Mode = r.permissionMode(r.currentMode())
	if box := r.shared.sandbox.Load(); box != nil {
		// A hook may write to a protected folder, such as its log in .claude, and a job must not be blamed for that.
		box.Unconfined(func() { outcome = hooks.Run(ctx, event) })
	} else {
		outcome = hooks.Run(ctx, event)
	}
	if outcome.Halted && event.Name != config.Stop {
		hooks.halt.CompareAndSwap(nil, new(hookHalt("a "+event.Name+" hook ended the turn: "+outcome.HaltReason)))
	}
	return outcome
}

// recordHooks commits the hooks' messages for the user, and their context for the model. A subagent's messages are
// shown in the main conversation, where the user looks, and a message that repeats is shown once in a run.
func (r *run) recordHooks(outcome hook.Outcome) error {
	for _, message := range outcome.Messages {
		if _, told := r.shared.hooks.told.LoadOrStore(message, true); told {
			continue
		}
		if _, err := r.Session.Append(transcript.Notice{Text: message}); err != nil {
			return err
		}
	}
	for _, text := range outcome.Context {
		if err := r.commit(transcript.Notice{ForModel: hookNote(outcome.Event, text)}); err != nil {
			return err
		}
	}
	return nil
}

func hookNote(event, text string) string {
	return fmt.Sprintf("[The user's %s hook says:]\n%s", event, text)
}

func (r *run) recordBackgroundHooks() error {
	for _, outcome := range r.shared.hooks.TakeFinished() {
		if err := r.recordHooks(outcome); err != nil {
			return err
		}
	}
	return nil
}

// haltedByHook returns a hookHalt if a hook has asked to end the run.
func (r *run) haltedByHook() error {
	if r.shared.hooks == nil {
		return nil
	}
	if halt := r.shared.hooks.halt.Load(); halt != nil {
		return *halt
	}
	return nil
}

// hasSessionHooks reports whether the hooks of events other than calls apply to this agent.
func (r *run) hasSessionHooks() bool {
	return r.parent == nil && r.shared != nil && r.shared.hooks != nil && !r.shared.hooks.forVisitor
}

// hooksBeforeRequest runs the hooks that are due before the model is asked. It may be called any number of times.
func (r *run) hooksBeforeRequest(ctx context.Context) error {
	if !r.hasSessionHooks() {
		return r.haltedByHook()
	}
	for _, step := range []func(context.Context) error{r.runStartHooks, r.checkPrompts} {
		if err := r.history.catchUp(); err != nil {
			return err
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(r.warn(r.Hooks.Warnings()), r.recordBackgroundHooks(), r.haltedByHook())
}

// runStartHooks runs the SessionStart hooks at the session's first run in this process, and again once a
// compaction or a rewind has taken away what they said.
func (r *run) runStartHooks(ctx context.Context) error {
	hooks := r.shared.hooks
	if !hooks.Has(config.SessionStart) {
		return nil
	}
	source, err := r.startSource()
	if source == "" || err != nil {
		return err
	}
	event := r.hookEvent(config.SessionStart, map[string]any{"source": source, "model": r.Name})
	event.Kind, event.EnvFile = source, filepath.Join(r.Session.OutputDir(), "hook-env.sh")
	outcome := r.fireHooks(ctx, event)
	if ctx.Err() != nil {
		_ = os.Remove(event.EnvFile) // There may be none.
		return nil                   // checkPrompts withholds the message, which no hook has seen.
	}
	if problem := hooks.LoadExports(ctx, event.EnvFile); problem != "" {
		outcome.Messages = append(outcome.Messages, problem)
	}
	hooks.SetStarted()
	if err := r.commit(transcript.Notice{Hook: transcript.HookRun{Event: config.SessionStart}}); err != nil {
		return err
	}
	return r.recordHooks(outcome)
}

// startSource returns the reason to run the SessionStart hooks now, or "".
func (r *run) startSource() (string, error) {
	if !r.shared.hooks.Started() {
		_, ended, err := store.Last[transcript.Result](r.Session)
		// A session that has had only a !command, or an interrupt, has not started yet.
		if ended == 0 || r.history.summary == "" && r.lastReplyIndex() < 0 {
			return "startup", err
		}
		return "resume", err
	}
	for _, e := range slices.Backward(r.history.events) {
		switch body := e.Body.(type) {
		case transcript.Compaction:
			return "compact", nil
		case transcript.Notice:
			if body.Hook.Event == config.SessionStart {
				return "", nil
			}
		}
	}
	return "startup", nil
}

// lastReplyIndex returns the index of the model's last reply in the window, or -1.
func (r *run) lastReplyIndex() int {
	for i, e := range slices.Backward(r.history.events) {
		if reply, ok := e.Body.(transcript.Assistant); ok && !reply.ByUser {
			return i
		}
	}
	return -1
}

// checkPrompts gives the UserPromptSubmit hooks each message that neither they nor the model have seen. That
// includes one from a run that was killed while its hooks ran.
func (r *run) checkPrompts(ctx context.Context) error {
	if !r.shared.hooks.Has(config.UserPromptSubmit) {
		return ctx.Err()
	}
	unanswered := r.history.events[r.lastReplyIndex()+1:]
	for _, e := range unanswered {
		message, isMessage := e.Body.(transcript.User)
		if !isMessage || message.Shell || slices.ContainsFunc(unanswered, func(other transcript.Event) bool {
			notice, _ := other.Body.(transcript.Notice)
			return notice.Hook.Message == e.Seq
		}) {
			continue
		}
		if err := r.checkPrompt(ctx, e.Seq, message); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// checkPrompt runs the hooks for one message. A message that they block, or could not finish checking, stays in the
// journal and out of every request. If it is the one that started the run, the run ends.
func (r *run) checkPrompt(ctx context.Context, seq uint64, message transcript.User) error {
	outcome := r.fireHooks(ctx, r.hookEvent(config.UserPromptSubmit, map[string]any{"prompt": message.Typed()}))
	notice := transcript.Notice{Hook: transcript.HookRun{Event: config.UserPromptSubmit, Message: seq}}
	if outcome.Blocked || outcome.Halted || ctx.Err() != nil {
		notice.Hook.Withheld, outcome.Context = true, nil
	}
	blocked := "a UserPromptSubmit hook kept the message from the model: " + outcome.Reason
	switch {
	case ctx.Err() != nil:
		notice.Text = "The message is kept from the model, because its hooks had not finished."
	case outcome.Blocked && seq == r.Start.Seq:
		r.shared.hooks.halt.Store(new(hookHalt(blocked)))
	case outcome.Blocked:
		notice.Text = "Blocked: " + blocked
	}
	if err := r.commit(notice); err != nil {
		return err
	}
	if notice.Hook.Withheld {
		r.shared.hooks.transcript.write(r.Session, r.Workspace) // The model can read that file.
	}
	return r.recordHooks(outcome)
}

// runStopHooks is called with the main agent's answer. It reports whether a hook has sent the model back to work.
func (r *run) runStopHooks(ctx context.Context, answer string) (again bool, err error) {
	if !r.hasSessionHooks() || !r.shared.hooks.Has(config.Stop) {
		return false, nil
	}
	hooks := r.shared.hooks
	// This notice tells the turn's last checkpoint that files may change after the last call.
	if err := r.commit(transcript.Notice{Hook: transcript.HookRun{Event: config.Stop}}); err != nil {
		return false, err
	}
	outcome := r.fireHooks(ctx, r.hookEvent(config.Stop, map[string]any{"stop_hook_active": hooks.stopBlocks > 0, "last_assistant_message": answer}))
	if err := r.recordHooks(outcome); err != nil {
		return false, err
	}
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case outcome.Halted:
		return false, r.notify("A Stop hook ended the turn: %s", outcome.HaltReason)
	case !outcome.Blocked:
		return false, nil
	case hooks.stopBlocks == maxStopBlocks:
		return false, r.notify("A Stop hook has sent the model back %d times, which is the limit, so the turn ends. It still says: %s", maxStopBlocks, outcome.Reason)
	}
	hooks.stopBlocks++
	return true, r.commit(transcript.Notice{
		Text:     fmt.Sprintf("A Stop hook sends the model back (%d of %d): %s", hooks.stopBlocks, maxStopBlocks, outcome.Reason),
		ForModel: "[The user's Stop hook says that you are not done:]\n" + outcome.Reason,
	})
}

// hookExports returns the variables that SessionStart hooks have set for commands.
func (r *run) hookExports() []string {
	if r.shared.hooks == nil {
		return nil
	}
	return r.shared.hooks.Exports()
}
