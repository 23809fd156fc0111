// Package harness carries out one run: ask the model, run its tools, repeat.
//
// A run keeps no state that matters outside the journal. Each request is built
// from the records, each step is committed before the next begins, and readers
// learn of it from the store. So the harness knows no screen, and the same code
// ends a run that was interrupted and one whose process died.
package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent/internal/channel"
	"agent/internal/model"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// Agent is what runs are carried out with.
type Agent struct {
	Model model.Model
	// Name is the model's PROVIDER/MODEL.
	Name          string
	ContextWindow int
	// Images says whether the model takes images and PDFs.
	Images bool

	// Workspace is absolute, with its links resolved.
	Workspace string
	// Environ is the environment of tools' commands.
	Environ []string
	Policy  *policy.Policy
	// Yes approves whatever the policy does not deny.
	Yes bool
	// MaxRounds bounds the model's replies in a run. Zero is no bound.
	MaxRounds int
	// RetryWait comes before a request's first retry, and then doubles. Zero is
	// half a second.
	RetryWait time.Duration
}

// Turn is one message to run, and who is there for it.
type Turn struct {
	Session *store.Session
	// Start is the message's User record, already committed.
	Start transcript.Event
	// Approve records the request and waits for its answer. Nil means that
	// nobody can give one.
	Approve func(context.Context, transcript.Approval) (transcript.Choice, error)
	// Ask does the same for a question.
	Ask tool.Asker
	// Terminal says that a TUI shows the session.
	Terminal bool
}

// run is the state of one turn.
type run struct {
	*Agent
	Turn
	history *history
	system  string
	tools   []tool.Tool
	rules   *policy.Policy // Policy with the session's grants

	compactionFailed, warnedOfTruncation bool
}

// Run works until the model has no more calls, something fails, or ctx ends.
// Follow it with Conclude, which turns its error into the turn's result.
func (a *Agent) Run(ctx context.Context, turn Turn) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	r := &run{Agent: a, Turn: turn}
	if err := r.prepare(); err != nil {
		return err
	}
	for round := 1; ; round++ {
		if a.MaxRounds > 0 && round > a.MaxRounds {
			return fmt.Errorf("stopped at the limit of %d rounds with work still to do: raise --max-rounds", a.MaxRounds)
		}
		reply, err := r.ask(ctx)
		if err != nil {
			return err
		}
		recorded, err := r.record(reply)
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		for position, call := range recorded.Body.(transcript.Assistant).Calls {
			if err := r.call(ctx, call, transcript.Anchor{Seq: recorded.Seq, Position: position}); err != nil {
				return err
			}
		}
	}
}

func (r *run) prepare() (err error) {
	if r.history, err = loadHistory(r.Session); err != nil {
		return err
	}
	if r.system, err = r.systemPrompt(); err != nil {
		return err
	}
	decisions, err := store.All[transcript.Decision](r.Session)
	if err != nil {
		return err
	}
	var grants []string
	for _, e := range decisions {
		grants = append(grants, e.Body.(transcript.Decision).Grants...)
	}
	if r.rules, err = r.Policy.With(grants); err != nil {
		return err
	}

	channels := []channel.Channel{channel.Web(r.Session)}
	if r.Terminal {
		channels = append(channels, channel.Terminal(r.Session))
	}
	dispatcher, err := channel.NewDispatcher(r.Workspace, channels...)
	if err != nil {
		return err
	}
	env := tool.Env{
		Workspace: r.Workspace, Policy: r.rules, OutputDir: r.Session.OutputDir(), Images: r.Images,
		Environ: append(slices.Clip(r.Environ), "AGENT_SESSION="+r.Session.ID()),
	}
	r.tools = slices.Concat(tool.Workspace(env), tool.Channels(env, dispatcher), []tool.Tool{tool.AskUser(r.Ask)})
	return nil
}

// record commits a reply, with its calls, before any of them runs.
func (r *run) record(reply model.Reply) (transcript.Event, error) {
	calls := slices.Clone(reply.Calls)
	for i := range calls {
		calls[i] = vet(calls[i], reply.Truncated && i == len(calls)-1)
	}
	recorded, err := r.Session.Append(transcript.Assistant{
		Model: r.Name, Text: reply.Text, Reasoning: reply.Reasoning, Calls: calls, Usage: reply.Usage,
	})
	switch {
	case err != nil || len(calls) > 0:
	case reply.Truncated:
		err = r.notify("The reply was cut off at the model's output limit.")
	case strings.TrimSpace(reply.Text) == "":
		err = r.notify("The model's reply was empty.")
	}
	return recorded, err
}

func (r *run) notify(format string, args ...any) error {
	_, err := r.Session.Append(transcript.Notice{Text: fmt.Sprintf(format, args...)})
	return err
}
