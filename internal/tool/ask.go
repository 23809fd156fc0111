package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"agent/internal/policy"
	"agent/internal/question"
	"agent/internal/transcript"
)

const askSchema = `{"type":"object","properties":{
"question":{"type":"string"},
"format":{"enum":["text","confirm","select","form","external"]},
"options":{"type":"array","items":{"type":"string"},"description":"For select"},
"schema":{"type":"object","description":"For form: the JSON Schema of an object"},
"url":{"type":"string","description":"For external"},
"timeout_seconds":{"type":"number","minimum":0,"maximum":2592000},
"channel":{"type":"string"},
"recipient":{"type":"string"}
},"required":["question","format"],"additionalProperties":false}`

// ErrNobody is the error of a call that needs an answer when nobody can give one.
var ErrNobody = errors.New("blocked: this needs the user's answer, and nobody is here to give it")

// Asker puts a question to the user, and waits for a valid answer until ctx ends.
type Asker func(ctx context.Context, q transcript.Question) (transcript.Answer, error)

type askArgs struct {
	transcript.Question
	Timeout   float64 `json:"timeout_seconds"`
	Channel   string  `json:"channel"`
	Recipient string  `json:"recipient"`
}

// AskUser returns ask_user. A nil ask means that nobody is there.
func AskUser(ask Asker) Tool {
	return define("ask_user", askSchema, func(_ context.Context, call Call, args askArgs) (*Action, error) {
		if args.Channel != "" && args.Channel != transcript.TerminalChannel && args.Channel != transcript.WebChannel ||
			args.Recipient != "" && args.Recipient != call.Origin.Session {
			return nil, errors.New("only the user of this session can be asked: leave out channel and recipient")
		}
		q := transcript.Question{ID: transcript.NewID(), Anchor: call.Anchor, Question: args.Question.Question, Format: args.Format}
		switch q.Format {
		case transcript.SelectFormat:
			q.Options = args.Options
		case transcript.ExternalFormat:
			q.URL = args.URL
		case transcript.FormFormat:
			// The checked arguments have lost the order of the form's fields.
			var written struct{ Schema json.RawMessage }
			_ = json.Unmarshal(call.Arguments, &written)
			q.Schema = written.Schema
		}
		if err := question.Check(q); err != nil {
			return nil, err
		}
		return &Action{
			Needs:   []policy.Access{{Tool: "ask_user"}},
			Preview: transcript.Preview{Title: "Ask a question", Text: q.Question},
			Run: func(ctx context.Context) (Result, error) {
				return ask.within(ctx, time.Duration(args.Timeout*float64(time.Second)), q)
			},
		}, nil
	})
}

// within waits for ever if timeout is zero.
func (ask Asker) within(ctx context.Context, timeout time.Duration, q transcript.Question) (Result, error) {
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

// Answered is the result of the ask_user that got this answer.
func Answered(answer transcript.Answer) string {
	return `{"answer":` + legible(answer.Answer) + `}`
}
