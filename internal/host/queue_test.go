package host_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"agent/internal/host"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/internal/wire"
)

var echo = modeltest.Answers(func(req modeltest.Request) modeltest.Step { return modeltest.Step{Text: "re " + req.Last().Text} })

func ignore(transcript.Event) error { return nil }

func TestEachAdmittedTurnHasOneRunAndItsSenderGetsItsReply(t *testing.T) {
	r := start(t, echo, func(r *rig) { r.options.Kind = host.Companion })
	info, err := r.host.Add()
	r.must(err)
	r.id = info.ID // nobody claims it, so it is opened and let go between runs
	const senders, turns = 4, 6
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			for turn := range turns {
				text := fmt.Sprint(sender, "/", turn)
				receipt, err := r.host.Submit(r.ctx, r.id, wire.Message{Text: text})
				if err != nil {
					t.Error(err)
					return
				}
				if result, err := r.host.Await(r.ctx, r.id, receipt, ignore); err != nil || result.Text != "re "+text {
					t.Errorf("%s got %+v, %v", text, result, err)
				}
			}
		})
	}
	group.Wait()
	var order strings.Builder
	for _, e := range r.events() {
		if kind := e.Body.Type(); kind != "queued" {
			order.WriteString(kind + " ")
		}
	}
	r.equal(order.String(), strings.Repeat("user assistant result ", senders*turns))
	r.equal(len(r.server.Requests()), senders*turns)
}

func TestQueuedMessagesRunInOrder(t *testing.T) {
	gate := make(chan struct{})
	r := start(t, modeltest.Waits(gate).Says("A").Says("B").Says("C").Says("D"))
	for _, text := range []string{"a", "b", "c", "d"} {
		r.say(text)
	}
	close(gate)
	for range 4 {
		r.ends(transcript.Completed)
	}
	r.lacks(string(r.server.Requests()[1].Body), `"c"`)
	r.shows("user: a", "assistant: A", "user: b", "assistant: B", "user: c", "assistant: C", "user: d", "assistant: D")
}

func TestAnInterruptPausesTheQueueUntilItIsResumed(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Says("C").Says("B"))
	r.say("a")
	r.streams("A")
	r.say("b")
	r.session.Interrupt()
	r.ends(transcript.Interrupted)
	r.run("c")
	r.equal(len(r.fold().Queue), 1)
	r.must(r.session.Resume())
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: A", "notice: Interrupted", "user: c", "assistant: C", "user: b", "assistant: B")
}

func TestAWithdrawnMessageNeverRunsAndItsSenderIsTold(t *testing.T) {
	gate := make(chan struct{})
	r := start(t, modeltest.Waits(gate).Says("A").Says("C"))
	running := r.submit(wire.Message{Text: "a"})
	queued := r.submit(wire.Message{Text: "b"})
	r.say("c")
	r.must(r.session.Withdraw(queued.MessageID))
	r.refused(r.session.Withdraw(queued.MessageID), wire.NotFound)
	r.refused(r.session.Withdraw(running.MessageID), wire.NotFound)
	result, err := r.host.Await(r.ctx, r.id, queued, ignore)
	r.must(err)
	r.equal(result.Status, transcript.Interrupted)
	close(gate)
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: A", "user: c", "assistant: C")
}

func TestStoppingOneMessageLeavesTheQueueRunning(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Says("B"))
	first := r.submit(wire.Message{Text: "a"})
	r.streams("A")
	r.say("b")
	r.must(r.host.Stop(r.ctx, r.id, wire.Stop{MessageID: first.MessageID, Failure: "timed out"}))
	r.equal(r.ends(transcript.Failed).Error, "timed out")
	r.equal(r.ends(transcript.Completed).Text, "B")
}

func TestAFullQueueRefusesAMessageAndKeepsItsDraft(t *testing.T) {
	r := start(t, modeltest.Hangs("A"))
	r.say("a")
	for i := range 100 {
		r.say(fmt.Sprint(i))
	}
	r.session.SaveDraft("one more")
	r.refused(r.session.Say("one more"), wire.QueueFull)
	r.crash()
	r.equal(r.session.Draft(), "one more")
	r.equal(len(r.fold().Queue), 100)
}

func TestSayingClearsTheDraftAndAScriptLeavesItAlone(t *testing.T) {
	r := start(t, modeltest.Hangs("A"))
	r.session.SaveDraft("typed")
	r.submit(wire.Message{Text: "script", Source: transcript.FromScript})
	r.equal(r.session.Draft(), "typed")
	r.say("typed")
	r.equal(r.session.Draft(), "")
	r.crash()
	r.equal(r.session.Draft(), "")
	r.equal(r.fold().Queue[0].Text, "typed")
}

func TestAMessageThatCannotRunIsNotAdmitted(t *testing.T) {
	r := start(t, modeltest.Script{}, func(r *rig) { r.agent.Images = false })
	for code, msg := range map[wire.Code]wire.Message{
		wire.BadRequest:  {Text: " \n"},
		wire.TooLarge:    {Text: strings.Repeat("a", host.MaxPrompt+1)},
		wire.Unsupported: {Files: pictureFile(4)},
		wire.Conflict:    {Text: "go", Flags: []string{"--yes"}},
	} {
		_, err := r.host.Submit(r.ctx, r.id, msg)
		r.refused(err, code)
	}
	r.equal(len(r.events()), 0)
}

func TestARetryKeyAdmitsAMessageOnce(t *testing.T) {
	r := start(t, echo)
	msg := wire.Message{Text: "caf\xe9", Key: "k", Files: pictureFile(4)}
	first := r.submit(msg)
	r.equal(r.submit(msg), first)
	want := r.ends(transcript.Completed)
	r.restart()
	r.equal(r.submit(msg), first)
	result, err := r.host.Await(r.ctx, r.id, first, ignore)
	r.must(err)
	r.equal(result, want)

	_, err = r.session.Submit(wire.Message{Text: "other", Key: "k", Files: msg.Files})
	r.refused(err, wire.Conflict)
	_, err = r.session.Submit(wire.Message{Text: msg.Text, Key: "k", Files: pictureFile(5)})
	r.refused(err, wire.Conflict)
	_, err = r.host.Deliver(r.ctx, r.id, wire.Parcel{Text: msg.Text, Key: "k", Files: msg.Files})
	r.refused(err, wire.Conflict)
	only[transcript.User](r)
}

func TestARetryRunsAMessageThatItsOwnerLeftQueued(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Says("B"))
	r.say("a")
	r.streams("A")
	msg := wire.Message{Text: "b", Key: "k"}
	receipt := r.submit(msg)
	headless(r)
	r.restart()
	r.must(r.session.Release())
	_, err := r.host.Await(r.ctx, r.id, receipt, ignore)
	r.equal(errors.Is(err, host.ErrOrphaned), true)

	r.restart()
	r.equal(r.submit(msg), receipt)
	result, err := r.host.Await(r.ctx, r.id, receipt, ignore)
	r.must(err)
	r.equal(result.Text, "B")
}

func TestARetryKeyDeliversAParcelOnce(t *testing.T) {
	r := start(t, modeltest.Script{})
	parcel := wire.Parcel{Text: "plot", Files: pictureFile(4), Key: "k"}
	first, err := r.host.Deliver(r.ctx, r.id, parcel)
	r.must(err)
	r.restart()
	again, err := r.host.Deliver(r.ctx, r.id, parcel)
	r.must(err)
	r.equal(again, first)
	parcel.Files = pictureFile(5)
	_, err = r.host.Deliver(r.ctx, r.id, parcel)
	r.refused(err, wire.Conflict)
	only[transcript.Delivery](r)
}

func TestAFollowerThatNeverReadsDelaysNoRun(t *testing.T) {
	r := start(t, echo)
	stuck, release := make(chan struct{}), make(chan struct{})
	var follower sync.WaitGroup
	defer follower.Wait()
	defer close(release)
	follower.Go(func() {
		_ = r.session.Follow(r.ctx, 0, func(transcript.Event) error {
			close(stuck)
			<-release
			return errFound
		})
	})
	<-stuck
	r.equal(r.run("a").Text, "re a")
	r.restart()
}
