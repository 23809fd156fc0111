package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

// run is the state of one agent in one turn: the main one, or a subagent.
type run struct {
	*Agent
	Turn
	shared *sharedState
	// parent is the run that started this subagent, and actor marks the
	// subagent's records. Both are zero for the main agent.
	parent *run
	actor  string
	name   string
	depth  int

	history *history
	system  string
	env     tool.Env
	// builtIn is fixed for the run. tools is builtIn with the MCP tools of this round.
	builtIn, tools []tool.Tool
	shown          shownSet
	repeats        repeats
	// spending is shared with the run's subagents. It is nil if there is no Budget.
	spending *spending
	// misfits counts the answers that did not fit the OutputSchema.
	misfits int
	// window is the size of the context window at the last request.
	window int
	// lastMessageSeen is the sequence number of the last message that addNotes has handled.
	lastMessageSeen uint64
	// summarisedPrompts holds the user's messages of this run that a compaction has removed from the window.
	summarisedPrompts string
	// focus is what the user wants a compaction to concentrate on.
	focus string
	// silent is set if the run only measures the window, and so must record no warning.
	silent bool

	compactionFailed, warnedOfTruncation, askedAboutDescribedCall bool
}

// Run asks the model and runs its calls until it makes no more, something fails, or ctx ends. The caller
// must then call Conclude, which turns Run's error into the turn's result.
func (a *Agent) Run(ctx context.Context, turn Turn) (err error) {
	defer recoverAsError(&err)
	r := &run{Agent: a, Turn: turn}
	if len(a.Command) > 0 {
		return r.answerByCommand(ctx)
	}
	r.shared, err = a.newSharedState(turn.Session)
	if err != nil {
		return err
	}
	defer r.attachHooks(ctx)()
	defer r.attachSandbox(ctx)()
	if message := turn.Start.Body.(transcript.User); message.Shell {
		return r.runUserCommand(ctx, strings.TrimPrefix(message.Text, "!"))
	}
	r.history, err = loadHistory(r.Session)
	if err != nil {
		return err
	}
	if turn.Resumed {
		r.lastMessageSeen = r.Session.Info().LastSeq
	}
	return r.withBudget(ctx, func(ctx context.Context) error {
		_, err := r.loop(ctx, a.MaxRounds)
		return err
	})
}

// recoverAsError turns a panic into an error, so that the run still gets its result.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

// loop runs rounds until the model gives its answer, and returns that answer. If the answer was cut off
// and continued, the parts are joined.
func (r *run) loop(ctx context.Context, maxRounds int) (text string, err error) {
	r.shown.reset(r.history.events)
	if err := r.hooksBeforeRequest(ctx); err != nil {
		return "", err
	}
	if err := r.buildTools(ctx); err != nil {
		return "", err
	}
	r.system, err = r.systemPrompt()
	if err != nil {
		return "", err
	}
	var answer joinedText
	unfinishedInARow := 0
	for round := 1; maxRounds == 0 || round <= maxRounds; round++ {
		if err := r.prepareRound(ctx, round); err != nil {
			return answer.text, err
		}
		reply, err := r.nextReplyUnlessLeaving(ctx)
		if err != nil {
			return answer.text, err
		}
		record := r.recordOf(reply)
		why := r.whyUnfinished(record, answer.add(record))
		record.Withheld = why == &markedCall || why == &bareCall
		// The calls are committed before any of them runs.
		recorded, err := r.Session.AppendAs(r.actor, record)
		if err == nil {
			err = r.runCalls(ctx, recorded.Seq, record.Calls)
		}
		if err != nil {
			return answer.text, err
		}
		if r.spending != nil && ctx.Err() != nil { // The reply may have used up the Budget, and then nothing is asked again.
			return answer.text, ctx.Err()
		}
		switch {
		case why != nil:
			unfinishedInARow++
			err = r.reprompt(why, unfinishedInARow)
		case len(record.Calls) == 0 && r.misfit(answer.text) != nil:
			unfinishedInARow = 0
			err = r.sendBack(r.misfit(answer.text))
		case len(record.Calls) == 0:
			if again, err := r.runStopHooks(ctx, answer.text); err != nil || !again {
				return answer.text, err
			}
		default:
			unfinishedInARow = 0
			err = r.checkRepeats()
		}
		if err != nil {
			return answer.text, err
		}
	}
	err = fmt.Errorf("stopped at the limit of %d rounds with work still to do", maxRounds)
	if r.parent == nil {
		err = transcript.WithCode(transcript.BudgetError, fmt.Errorf("%w: raise --max-rounds", err))
	}
	return answer.text, err
}

// prepareRound picks up what has changed since the last round: steering messages, MCP tools and ended jobs.
func (r *run) prepareRound(ctx context.Context, round int) error {
	if round > 1 && r.parent == nil && r.Steer != nil {
		if err := r.Steer(); err != nil {
			return err
		}
	}
	if err := r.hooksBeforeRequest(ctx); err != nil {
		return err
	}
	if err := r.refreshTools(ctx); err != nil || r.parent != nil {
		return err
	}
	return r.addNotes(ctx, round)
}

// commit adds a record of this agent to the journal.
func (r *run) commit(body transcript.Body, blobs ...store.Blob) error {
	_, err := r.Session.AppendAs(r.actor, body, blobs...)
	return err
}

func (r *run) recordOf(reply model.Reply) transcript.Assistant {
	record := transcript.Assistant{
		Model: r.Name, Text: reply.Text, Reasoning: reply.Reasoning, Calls: r.callsToRecord(reply), Truncated: reply.Truncated,
		Usage:   withCost(reply.Usage, r.Price),
		Context: transcript.Context{Tokens: reply.Usage.InputTokens + reply.Usage.OutputTokens, Window: r.window},
	}
	if reply.Usage.InputTokens == 0 {
		record.Context.Tokens = r.estimate() + tokens(transcript.Event{Body: record})
	}
	return record
}

// withCost works out the cost from the price, unless the server has reported one.
func withCost(u transcript.Usage, price config.Price) transcript.Usage {
	if price.Long != nil && u.InputTokens > price.LongAbove {
		return withCost(u, *price.Long)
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
	return r.commit(transcript.Notice{Text: fmt.Sprintf(format, args...)})
}
