// Package hook runs the user's commands at the events of a session, under Claude Code's contract.
//
// A hook gets a JSON description of the event on stdin (input.go), and answers with its exit code and
// its output (outcome.go). A hook from one of Claude Code's files sees that agent's names for tools
// and arguments (claude.go). This package only runs hooks and reports what they said: the harness
// decides what follows from it.
//
// Hooks run outside the sandbox. Scripts lists the files that they run, which the policy must guard.
package hook

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/config"
	"agent/internal/crash"
)

const (
	// maxBackground limits the hooks that run at once with nothing waiting for them.
	maxBackground = 32
	// closeGrace is how long Close lets background hooks finish.
	closeGrace = 2 * time.Second
)

// Runner runs the hooks of one workspace. Goroutines can share it.
type Runner struct {
	hooks     []config.Hook
	workspace string
	environ   []string

	// ctx ends at Close. background counts the hooks that nothing waits for, and slots limits them.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	slots      chan struct{}

	mu       sync.Mutex
	closed   bool
	sessions map[string]*Session
}

// New returns a Runner, or nil if there are no hooks. environ must hold no key. The caller must call Close.
func New(hooks []config.Hook, workspace string, environ []string) *Runner {
	if len(hooks) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &Runner{
		hooks: hooks, workspace: workspace, environ: environ,
		ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxBackground), sessions: map[string]*Session{},
	}
}

// Close ends the background hooks, after giving them a moment to finish. It does nothing for a nil Runner.
func (r *Runner) Close() {
	if r == nil {
		return
	}
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	defer r.cancel()
	defer time.AfterFunc(closeGrace, r.cancel).Stop()
	r.background.Wait()
}

// Has reports whether any hook is set for an event.
func (r *Runner) Has(event string) bool {
	return slices.ContainsFunc(r.hooks, func(h config.Hook) bool { return h.Event == event })
}

// Session returns what runs the hooks of the session with that ID.
func (r *Runner) Session(id string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions[id] == nil {
		s := &Session{Runner: r, id: id}
		s.ctx, s.cancel = context.WithCancel(r.ctx)
		r.sessions[id] = s
	}
	return r.sessions[id]
}

// Session is a Runner with what it remembers of one session.
type Session struct {
	*Runner
	id      string
	started atomic.Bool

	// The Runner's mutex guards the fields that follow.

	// ctx is that of the session's background hooks. Interrupt replaces it.
	ctx    context.Context
	cancel context.CancelFunc
	// finished is what background hooks have said since the last TakeFinished.
	finished []Outcome
	idle     *time.Timer
	// exported are the variables that SessionStart hooks have set for the session's commands.
	exported []string
}

// SetStarted notes that the session's SessionStart hooks have run in this process.
func (s *Session) SetStarted() { s.started.Store(true) }

// Started reports whether SetStarted has been called.
func (s *Session) Started() bool { return s.started.Load() }

// Run runs all hooks that match the event at the same time, and combines what they say. It does not
// wait for an asynchronous hook, or for one of a notification. If ctx ends, the Outcome is incomplete.
func (s *Session) Run(ctx context.Context, event Event) Outcome {
	hooks := s.matching(event)
	if len(hooks) == 0 {
		return Outcome{Event: event.Name}
	}
	if event.Transcript != nil {
		event.transcriptPath = event.Transcript()
	}
	outcomes := make([]Outcome, len(hooks))
	var running sync.WaitGroup
	for i, h := range hooks {
		if h.Async || event.Name == config.Notification {
			outcomes[i] = s.runInBackground(h, event)
			continue
		}
		running.Go(func() {
			defer crash.Guard()
			outcomes[i] = s.runHook(ctx, h, event)
		})
	}
	running.Wait()
	return combine(event.Name, outcomes)
}

// Matches reports whether Run would run any hook.
func (s *Session) Matches(event Event) bool { return len(s.matching(event)) > 0 }

// matching returns the hooks of an event. A command that several files name is returned once.
func (s *Session) matching(event Event) (hooks []config.Hook) {
	for _, h := range s.hooks {
		repeated := slices.ContainsFunc(hooks, func(other config.Hook) bool {
			return other.Command == h.Command && slices.Equal(other.Args, h.Args) && other.Claude == h.Claude && other.Async == h.Async
		})
		if h.Event == event.Name && !repeated && event.selects(h) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// runHook runs one hook. For a call, it runs it once for each of the call's views, until one is blocked.
func (s *Session) runHook(ctx context.Context, h config.Hook, event Event) Outcome {
	if event.Call == nil {
		outcome, _ := s.runOnce(ctx, h, event, view{})
		return outcome
	}
	var outcomes []Outcome
	arguments, updated, allowed := decodeObject(event.Call.Arguments), false, true
	for _, v := range event.views(h, s.workspace) {
		outcome, input := s.runOnce(ctx, h, event, v)
		updated = v.update(arguments, input) || updated
		allowed = allowed && outcome.Permission == Allow
		outcomes = append(outcomes, outcome)
		if outcome.Blocked || outcome.Halted || outcome.timedOut || ctx.Err() != nil {
			break
		}
	}
	all := combine(event.Name, outcomes)
	if all.Permission == Allow && !allowed {
		all.Permission = Undecided
	}
	if updated {
		all.Arguments = encode(arguments)
	}
	return all
}

// runOnce runs a hook's command, and returns what it said and its updatedInput.
func (s *Session) runOnce(ctx context.Context, h config.Hook, event Event, v view) (Outcome, object) {
	result := s.execute(ctx, h, s.input(event, v), event.variables()...)
	if ctx.Err() != nil {
		return Outcome{}, nil
	}
	return interpret(h, result)
}

// runInBackground starts a hook whose Outcome goes to TakeFinished. It returns only a failure to start.
func (s *Session) runInBackground(h config.Hook, event Event) Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return Outcome{}
	}
	select {
	case s.slots <- struct{}{}:
	default:
		return Outcome{Messages: []string{describe(h, "was not run, because too many hooks are still running")}}
	}
	ctx := s.ctx
	s.background.Go(func() {
		defer crash.Guard()
		said := s.runHook(ctx, h, event)
		<-s.slots
		if said.Blocked && event.Name != config.Notification {
			said.Context = append(said.Context, said.Reason)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(said.Context)+len(said.Messages) > 0 {
			s.finished = append(s.finished, Outcome{Event: event.Name, Context: said.Context, Messages: said.Messages})
		}
	})
	return Outcome{}
}

// TakeFinished returns the messages and the context of the background hooks that have ended since its last call.
func (s *Session) TakeFinished() (outcomes []Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	outcomes, s.finished = s.finished, nil
	return outcomes
}

// Interrupt ends the session's background hooks.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	s.ctx, s.cancel = context.WithCancel(s.Runner.ctx)
}

// NotifyAfter runs the hooks of a notification after a delay, unless CancelNotification is called first.
func (s *Session) NotifyAfter(delay time.Duration, notification Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = time.AfterFunc(delay, func() { s.Run(context.Background(), notification) })
}

// CancelNotification undoes NotifyAfter.
func (s *Session) CancelNotification() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.idle != nil {
		s.idle.Stop()
	}
}
