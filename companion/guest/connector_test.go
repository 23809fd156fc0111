package guest

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"agent/internal/channel"
	"agent/internal/model/modeltest"
	"agent/internal/session"
)

func TestTheConnectorSaysWhatItCannotSend(t *testing.T) {
	r := start(t, modeltest.Script{})
	known := r.visitor("a:b").conversation()
	for _, p := range []*process{r.process, r.another()} {
		web := p.chat.Connector(r.ctx)
		r.must(web.Listing().Validate())
		r.must(web.Check(channel.Request{Destination: known}))
		for says, req := range map[string]channel.Request{
			"that is ROUTE:VISITOR": {Destination: "support"},
			"does not name":         {Destination: "support:"},
			"no visitor":            {Destination: "support:nobody"},
			"text only":             {Destination: known, Attachments: []string{"plot.png"}},
			"no threads":            {Destination: known, ThreadID: "1"},
		} {
			r.holds(web.Check(req), says)
			r.holds(web.Send(r.ctx, req, nil), says)
		}
	}
}

func TestAnOwnerInAnotherProcessAsksSomeoneWhoHasNotYetCome(t *testing.T) {
	r := start(t, modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		if req.Last().Role != "user" {
			return modeltest.Step{Text: "For the owner."}
		}
		return modeltest.Step{Calls: []modeltest.Call{
			{Name: "channel_send", Arguments: fmt.Sprintf(`{"channel":"web","destination":%q,"text":"Hello."}`, req.Last().Text)},
			{Name: "ask_user", Arguments: fmt.Sprintf(`{"channel":"web","recipient":%q,"question":"Tea?","format":"confirm"}`, req.Last().Text)},
		}}
	}))
	owner := r.another()
	invitation, err := owner.chat.Invite(r.ctx, "support", "", r.now().Add(time.Hour))
	r.must(err)
	own, err := owner.host.Open(r.ctx, session.Open{})
	r.must(err)
	r.must(session.Do(r.ctx, own, session.Say{Text: invitation.Recipient}))

	b := r.visitor("support")
	b.say(invitation.Code).is(200)
	f := b.replay()
	q := f.gets("out Hello.", "chat.question")
	r.holds(q, "!"+own.ID())
	b.answer(q, `{"answer":true}`).is(200)
	f.gets("chat.answered")
	r.until(func() bool { return len(r.model.Requests()) == 2 })
	r.equal(r.model.LastRequest().Last().Text, `{"answer":true}`)
	r.must(owner.host.Close())
	r.equal(b.listen().backlog, []string{"out Hello.", "chat.question", "chat.answered"})
}

func TestATerminalThatHoldsAVisitorsSessionAnswersThem(t *testing.T) {
	r := start(t, modeltest.Calls("ask_user", object{"question": "Tea?", "format": "confirm"}).Says("Here you are."))
	b := r.visitor("support")
	id, err := r.store.Converse(Name, b.conversation())
	r.must(err)
	_, err = r.another().host.Open(r.ctx, session.Open{ID: id})
	r.must(err)
	f := b.listen()
	b.say("hi").is(200)
	q := f.gets("in hi", "chat.question")
	b.answer(q, `{"answer":1}`).is(400, "true or false")
	b.answer(q, `{"answer":true}`).is(200)
	f.gets("chat.answered", "out Here you are.")
}

func TestOneProcessListensAndGatesAreManagedWhoeverDoes(t *testing.T) {
	r := start(t, modeltest.Script{})
	second := r.another()
	_, err := second.chat.Listen(0)
	r.holds(err, fmt.Sprint("process ", os.Getpid()), r.origin)
	r.must(second.chat.SetGate(r.ctx, "support", true))
	r.stranger("support").open("").is(403)
	r.holds(second.chat.RevokeCode(r.ctx, "support", "none"), "no code")

	r.stop(r.process)
	r.equal([]any{r.chat.Connector(r.ctx), second.chat.Connector(r.ctx)}, []any{nil, nil})
	var minting sync.WaitGroup
	for range 4 {
		p := r.another()
		minting.Go(func() {
			if _, err := p.chat.NewCode(r.ctx, "support", "", time.Time{}); err != nil {
				t.Error(err)
			}
		})
	}
	minting.Wait()
	r.listen()
	gate, err := second.chat.Gate(r.ctx, "support")
	r.must(err)
	r.equal([]any{gate.Enabled, len(gate.Codes)}, []any{true, 4})
}
