package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent/internal/channel"
	"agent/internal/policy"
	"agent/internal/question"
	"agent/internal/transcript"
)

const askSchema = `{"type":"object","properties":{
"question":{"type":"string"},
"format":{"type":"string","enum":["text","confirm","select","form","external"]},
"options":{"type":"array","items":{"type":"string"},"description":"For select"},
"schema":{"type":"object","description":"For form: the JSON Schema of an object"},
"url":{"type":"string","description":"For external"},
"timeout_seconds":{"type":"number","minimum":0,"maximum":2592000},
"channel":{"type":"string","description":"Only to ask a visitor"},
"recipient":{"type":"string"}
},"required":["question","format"],"additionalProperties":false}`

// ErrNobody is the error of a call that needs an answer when nobody can give one.
var ErrNobody = errors.New("blocked: this needs the user's answer, and nobody is here to give it")

// Asker puts a question to the user, and waits for a valid answer until ctx ends.
type Asker func(ctx context.Context, q transcript.Question) (transcript.Answer, error)

type askArgs struct {
	transcript.Question
	Timeout float64 `json:"timeout_seconds"`
}

// channelTimeout is the default timeout of a question on a connector, whose recipient may have left.
const channelTimeout = time.Hour

var errOwnUser = errors.New("only the user of this session can be asked: leave out channel and recipient")

func askTool(env Env) Tool {
	t := Tool{Name: "ask_user", Effects: Reads | Sends, Card: transcript.Display{Kind: transcript.QuestionCard}}
	home := env.Channels.Home()
	return define(t, askSchema, func(_ context.Context, call Call, args askArgs) (*Action, error) {
		to, err := args.address(home, call.Origin.Session)
		if err != nil {
			return nil, err
		}
		need, title, advice := policy.Access{Tool: t.Name, Harmless: to == home}, "Ask a question", ""
		if to != home {
			if !env.AsksOnChannels {
				return nil, errOwnUser
			}
			need.Subject, title = to.Connector, "Ask "+to.Conversation+" on "+to.Connector
			advice = "; to ask the user of this session, leave out channel and recipient"
		}
		timeout := time.Duration(args.Timeout * float64(time.Second))
		if to.Connector != "" {
			if err := env.Channels.CheckQuestion(to); err != nil {
				return nil, fmt.Errorf("%w%s", err, advice)
			}
			timeout = cmp.Or(timeout, channelTimeout)
		}
		q := transcript.Question{
			ID: transcript.NewID(), Anchor: call.Anchor, Question: args.Question.Question, Format: args.Format,
			Channel: to.Connector, Recipient: to.Conversation,
		}
		switch q.Format {
		case transcript.SelectFormat:
			q.Options = args.Options
		case transcript.ExternalFormat:
			q.URL = args.URL
		case transcript.FormFormat:
			// Validation has lost the order of the form's fields, so the schema is taken from the raw arguments.
			var written struct{ Schema json.RawMessage }
			_ = json.Unmarshal(call.Arguments, &written)
			q.Schema = written.Schema
		}
		if err := question.Check(q); err != nil {
			return nil, err
		}
		return &Action{
			Needs:   []policy.Access{need},
			Preview: transcript.Preview{Title: title, Text: strings.TrimSpace(strings.Join(slices.Concat([]string{q.Question}, q.Options, []string{q.URL + string(q.Schema)}), "\n"))},
			Run:     func(ctx context.Context) (Result, error) { return env.Ask.withTimeout(ctx, timeout, q) },
		}, nil
	})
}

// address returns whom the question is for. A session that a channel owns, whose home is
// not zero, can ask only there. The zero address is the user at the terminal or the page.
func (args askArgs) address(home channel.Address, session string) (channel.Address, error) {
	builtIn := args.Channel == "" || args.Channel == transcript.TerminalChannel || args.Channel == transcript.WebChannel
	switch {
	case home != channel.Address{}:
		to := channel.Address{Connector: cmp.Or(args.Channel, home.Connector), Conversation: cmp.Or(args.Recipient, home.Conversation)}
		if to != home {
			return home, errOwnUser
		}
		return home, nil
	case builtIn && args.Recipient != "" && args.Recipient != session:
		return home, errOwnUser
	case builtIn:
		return home, nil
	case args.Recipient == "":
		return home, errors.New("name the recipient on that channel, or leave out channel to ask the user of this session")
	}
	return channel.Address{Connector: args.Channel, Conversation: args.Recipient}, nil
}

// withTimeout asks q, and waits for the answer. A timeout of zero means no limit.
func (ask Asker) withTimeout(ctx context.Context, timeout time.Duration, q transcript.Question) (Result, error) {
	if ask == nil {
		return Result{}, ErrNobody
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		q.TimeoutAt = time.Now().Add(timeout).UTC()
		ctx, cancel = context.WithDeadline(ctx, q.TimeoutAt)
		defer cancel()
	}
	answer, err := ask(ctx, q)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Result{}, fmt.Errorf("timed out: the user gave no answer in %s", timeout)
	case err != nil:
		return Result{}, err
	}
	return Result{Text: Answered(answer)}, nil
}

// Answered returns the result text of the ask_user call that got this answer.
func Answered(answer transcript.Answer) string {
	return `{"answer":` + toUTF8(answer.Answer) + `}`
}
