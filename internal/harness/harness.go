// Package harness carries out one run: ask the model, run its tools, repeat.
//
// A run keeps no state that matters outside the journal. Each request is built
// from the records, each step is committed before the next begins, and readers
// learn of it from the store. So the harness knows no screen, and the same code
// ends a run that was interrupted and one whose process died.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent/assets"
	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// Agent is what runs are carried out with.
type Agent struct {
	// Command, if set, answers each message in the model's place.
	Command []string

	Model model.Model
	// Name is the model's PROVIDER/MODEL.
	Name          string
	Effort        string
	ContextWindow int
	// ServerWindow, if not nil, is asked before each request for the window that the
	// server really has, which beats ContextWindow. Zero means that it does not say.
	ServerWindow func(context.Context) int
	Price        config.Price
	// Images says whether the model takes images and PDFs.
	Images bool

	Profile policy.Profile
	// Profiles are those that a subagent can have, and Switch returns the Agent for one.
	Profiles policy.Profiles
	Switch   func(transcript.Setting) (*Agent, error)

	// ConfigDir has the user's own instructions and skills.
	ConfigDir string
	Jobs      *tool.Jobs
	// MCP, if not nil, returns the servers' tools as they are now, and what is wrong with any server.
	MCP func(context.Context, tool.Env) ([]tool.Tool, []error)
	// ConnectorProblems, if not nil, says what is wrong with any connector.
	ConnectorProblems func() []error

	// Workspace is absolute, with its links resolved.
	Workspace string
	// Environ is the environment of tools' commands.
	Environ []string
	Policy  *policy.Policy
	// Saved, if not nil, returns the allow rules that are saved for the workspace by now.
	Saved func() ([]string, error)
	// Yes approves whatever the policy does not deny.
	Yes bool
	// MaxRounds bounds the model's replies in a run. Zero is no bound.
	MaxRounds int
	// RetryWait comes before a request's first retry, and scales the later waits.
	// Zero is half a second.
	RetryWait time.Duration
}

// Turn is one message to run, and who is there for it.
type Turn struct {
	Session *store.Session
	// Start is the message's User record, already committed.
	Start transcript.Event
	Scope Scope
	// Approve records the request and waits for its answer. Nil means that
	// nobody can give one.
	Approve func(ctx context.Context, actor string, request transcript.Approval) (transcript.Decision, error)
	// Ask does the same for a question.
	Ask tool.Asker
	// Connectors, if not nil, returns those that can be reached now.
	Connectors func(context.Context) []channel.Connector
	// Params are the message's link parameters, for a Command.
	Params map[string]string
	// Terminal says that a TUI shows the session.
	Terminal bool
	// Mode, if not nil, is asked for each call, since the user can change it during the run.
	Mode func() policy.Mode
	// Steer, if not nil, commits the queued messages that may join the run.
	Steer func() error
}

// Scope is what the runs of one session may know and reach. The host decides it when it opens
// the session. The zero Scope sets no limit. Tools and instructions come from the Agent's Profile.
type Scope struct {
	// Prompt is added to the main agent's system prompt.
	Prompt string
	// HideUserState keeps the user's own affairs out of the run: the git status, the
	// permission rules, the files that a message names with @, and connectors' problems.
	HideUserState bool
	// Conversation, if set, is the only place where the run can send a message or ask a
	// question. The run then has no built-in channel.
	Conversation channel.Address
}

// run is the state of one agent in one turn: the main one, or a subagent.
type run struct {
	*Agent
	Turn
	team *team
	// parent is nil, and actor empty, for the main agent.
	parent *run
	actor  string
	name   string

	history *history
	system  string
	env     tool.Env
	// builtIn and tools are on offer: the first for the whole run, the second in this round.
	builtIn, tools []tool.Tool
	told           told
	repeats        repeats
	// window is the size of the context window at the last request.
	window int
	// briefed is the last record that brief has looked at.
	briefed uint64
	// summarisedPrompts are the run's messages from the user that compactions have taken out of the window.
	summarisedPrompts string

	compactionFailed, warnedOfTruncation, askedAboutDescribedCall bool
}

// Run works until the model has no more calls, something fails, or ctx ends.
// Follow it with Conclude, which turns its error into the turn's result.
func (a *Agent) Run(ctx context.Context, turn Turn) (err error) {
	defer contain(&err)
	if info := turn.Session.Info(); info.Connector != "" && turn.Scope == (Scope{}) {
		turn.Scope = Scope{assets.Prompt("visitor"), true, channel.Address{Connector: info.Connector, Conversation: info.Conversation}}
	}
	r := &run{Agent: a, Turn: turn}
	if len(a.Command) > 0 {
		return r.command(ctx)
	}
	if r.team, err = a.newTeam(turn.Session); err != nil {
		return err
	}
	if message := turn.Start.Body.(transcript.User); message.Shell {
		return r.shell(ctx, strings.TrimPrefix(message.Text, "!"))
	}
	if r.history, err = loadHistory(r.Session); err != nil {
		return err
	}
	_, err = r.loop(ctx, a.MaxRounds)
	if errors.Is(err, errRounds) {
		return transcript.WithCode(transcript.BudgetError, fmt.Errorf("%w: raise --max-rounds", err))
	}
	return err
}

// contain turns a panic into an error, so that the run is concluded all the same.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

var errRounds = errors.New("with work still to do")

// loop returns the text of the last reply, with that of the cut-off replies that it continues.
func (r *run) loop(ctx context.Context, maxRounds int) (text string, err error) {
	r.told.recall(r.history.events)
	if err := r.equip(ctx); err != nil {
		return "", err
	}
	var answer joinedText
	unfinishedInARow := 0
	for round := 1; maxRounds == 0 || round <= maxRounds; round++ {
		if err := r.prepareRound(ctx, round); err != nil {
			return answer.text, err
		}
		reply, err := r.ask(ctx)
		if err != nil {
			return answer.text, err
		}
		record := r.recordOf(reply)
		why := r.whyUnfinished(record, answer.add(record))
		record.Withheld = why == &markedCall || why == &bareCall
		// The calls are committed before any of them runs.
		recorded, err := r.append(record)
		if err == nil {
			err = r.callAll(ctx, recorded.Seq, record.Calls)
		}
		if err != nil {
			return answer.text, err
		}
		switch {
		case why != nil:
			unfinishedInARow++
			err = r.reprompt(why, unfinishedInARow)
		case len(record.Calls) == 0:
			return answer.text, nil
		default:
			unfinishedInARow = 0
			err = r.checkRepeats()
		}
		if err != nil {
			return answer.text, err
		}
	}
	return answer.text, fmt.Errorf("stopped at the limit of %d rounds %w", maxRounds, errRounds)
}

// prepareRound takes in all that has happened outside the run since the last round.
func (r *run) prepareRound(ctx context.Context, round int) error {
	if round > 1 && r.parent == nil && r.Steer != nil {
		if err := r.Steer(); err != nil {
			return err
		}
	}
	if err := r.refreshTools(ctx); err != nil || r.parent != nil {
		return err
	}
	return r.brief(ctx, round)
}

func (r *run) append(body transcript.Body, blobs ...store.Blob) (transcript.Event, error) {
	return r.Session.AppendAs(r.actor, body, blobs...)
}

func (r *run) recordOf(reply model.Reply) transcript.Assistant {
	record := transcript.Assistant{
		Model: r.Name, Text: reply.Text, Reasoning: reply.Reasoning, Calls: r.callsOf(reply), Truncated: reply.Truncated,
		Usage:   priced(reply.Usage, r.Price),
		Context: transcript.Context{Tokens: reply.Usage.InputTokens + reply.Usage.OutputTokens, Window: r.window},
	}
	if reply.Usage.InputTokens == 0 {
		record.Context.Tokens = r.estimate(transcript.Event{Body: record})
	}
	return record
}

// priced fills in the cost, unless the server has.
func priced(u transcript.Usage, price config.Price) transcript.Usage {
	if price.Long != nil && u.InputTokens > price.LongAbove {
		return priced(u, *price.Long)
	}
	if u.Cost == 0 {
		fresh := max(u.InputTokens-u.CachedTokens-u.CacheWriteTokens, 0)
		u.Cost = (float64(fresh)*price.Input + float64(u.OutputTokens)*price.Output +
			float64(u.CachedTokens)*cmp.Or(price.CacheRead, price.Input) +
			float64(u.CacheWriteTokens)*cmp.Or(price.CacheWrite, price.Input)) / 1e6
	}
	return u
}

func (r *run) notify(format string, args ...any) error {
	_, err := r.append(transcript.Notice{Text: fmt.Sprintf(format, args...)})
	return err
}
