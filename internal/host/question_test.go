package host_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

func asks(format string, more args) modeltest.Script {
	more["question"], more["format"] = "Which?", format
	return modeltest.Calls("ask_user", more)
}

func TestTheFirstValidAnswerWins(t *testing.T) {
	r := start(t, asks("select", args{"options": []string{"0", "1", "2", "3"}}).Says("Thanks."))
	r.say("ask")
	q := next[transcript.Question](r)
	r.refused(r.reply(q.ID, json.RawMessage(`"9"`)), session.BadRequest)
	r.refused(r.reply("other", json.RawMessage(`"1"`)), session.NotFound)

	errs := make([]error, 4)
	var answering sync.WaitGroup
	for i := range errs {
		answering.Go(func() { errs[i] = r.reply(q.ID, fmt.Appendf(nil, `"%d"`, i)) })
	}
	answering.Wait()
	r.ends(transcript.Completed)
	winner := only[transcript.Answer](r).Readable()
	for i, err := range errs {
		if fmt.Sprint(i) == winner {
			r.must(err)
		} else {
			r.refused(err, session.Conflict)
		}
	}
	r.equal(r.lastRequest().Last().Text, `{"answer":"`+winner+`"}`)
}

func TestAQuestionTimesOutOnlyIfItsCallSaysSo(t *testing.T) {
	r := start(t, asks("text", args{"timeout_seconds": 0.01}).Calls("ask_user", args{"question": "And?", "format": "text"}))
	r.say("ask")
	late := next[transcript.Question](r)
	patient := next[transcript.Question](r)
	r.contains(r.lastRequest().Last().Text, "timed out")
	r.refused(r.reply(late.ID, json.RawMessage(`"late"`)), session.Conflict)
	r.equal(patient.TimeoutAt.IsZero(), true)

	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.equal(r.fold().Question, (*transcript.Question)(nil))
}

func TestACrashClosesAnOpenQuestion(t *testing.T) {
	r := start(t, asks("confirm", args{}).Says("Again."))
	r.say("ask")
	q := next[transcript.Question](r)
	r.crash()
	r.refused(r.reply(q.ID, json.RawMessage(`true`)), session.Conflict)
	r.equal(only[transcript.ToolResult](r).State, transcript.CallInterrupted)
	r.say("go on")
	r.requested(2)
}

func TestNobodyElseCanBeAsked(t *testing.T) {
	r := start(t, asks("text", args{"channel": "web", "recipient": "a:b"}).Says("I see."))
	r.run("ask")
	none[transcript.Question](r)
	r.contains(r.lastRequest().Last().Text, "leave out channel and recipient")
}
