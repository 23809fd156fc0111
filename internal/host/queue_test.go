package host_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"agent/internal/host"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

var echo = modeltest.Answers(func(req modeltest.Request) modeltest.Step { return modeltest.Step{Text: "re " + req.Last().Text} })

func ignore(transcript.Event) error { return nil }

func TestEachAdmittedTurnHasOneRunAndItsSenderGetsItsReply(t *testing.T) {
	r := start(t, echo, func(r *rig) { r.options.Kind = session.Companion })
	info, err := r.host.Add()
	r.must(err)
	r.id = info.ID // nobody claims it, so it is opened and let go between runs
	const senders, turns = 4, 6
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			for turn := range turns {
				text := fmt.Sprint(sender, "/", turn)
				receipt, err := session.Call(r.ctx, r.unopened(), session.Submit{Text: text})
				if err != nil {
					t.Error(err)
					return
				}
				if result, err := session.Call(r.ctx, r.unopened(), session.Await{Receipt: receipt, Each: ignore}); err != nil || result.Text != "re "+text {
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
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.run("c")
	r.equal(len(r.fold().Queue), 1)
	r.must(r.do(session.Resume{}))
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: A", "notice: Interrupted", "user: c", "assistant: C", "user: b", "assistant: B")
}

func TestAWithdrawnMessageNeverRunsAndItsSenderIsTold(t *testing.T) {
	gate := make(chan struct{})
	r := start(t, modeltest.Waits(gate).Says("A").Says("C"))
	running := r.submit(session.Submit{Text: "a"})
	queued := r.submit(session.Submit{Text: "b"})
	r.say("c")
	r.must(r.do(session.Withdraw{MessageID: queued.MessageID}))
	r.refused(r.do(session.Withdraw{MessageID: queued.MessageID}), session.NotFound)
	r.refused(r.do(session.Withdraw{MessageID: running.MessageID}), session.NotFound)
	result, err := session.Call(r.ctx, r.unopened(), session.Await{Receipt: queued, Each: ignore})
	r.must(err)
	r.equal(result.Status, transcript.Interrupted)
	close(gate)
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: A", "user: c", "assistant: C")
}

func TestStoppingOneMessageLeavesTheQueueRunning(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Says("B"))
	first := r.submit(session.Submit{Text: "a"})
	r.streams("A")
	r.say("b")
	r.must(session.Do(r.ctx, r.unopened(), session.Stop{MessageID: first.MessageID, Failure: "timed out"}))
	r.equal(r.ends(transcript.Failed).Error, "timed out")
	r.equal(r.ends(transcript.Completed).Text, "B")
}

func TestAFullQueueRefusesAMessageAndKeepsItsDraft(t *testing.T) {
	r := start(t, modeltest.Hangs("A"))
	r.say("a")
	for i := range 100 {
		r.say(fmt.Sprint(i))
	}
	r.saveDraft("one more")
	r.refused(r.do(session.Say{Text: "one more"}), session.QueueFull)
	r.crash()
	r.equal(r.draft(r.session), "one more")
	r.equal(len(r.fold().Queue), 100)
}

func TestSayingClearsTheDraftAndAScriptLeavesItAlone(t *testing.T) {
	r := start(t, modeltest.Hangs("A"))
	r.saveDraft("typed")
	r.submit(session.Submit{Text: "script", Source: transcript.FromScript})
	r.equal(r.draft(r.session), "typed")
	r.say("typed")
	r.equal(r.draft(r.session), "")
	r.crash()
	r.equal(r.draft(r.session), "")
	r.equal(r.fold().Queue[0].Text, "typed")
}

func TestAMessageThatCannotRunIsNotAdmitted(t *testing.T) {
	r := start(t, modeltest.Script{}, func(r *rig) { r.agent.Images = false })
	for code, msg := range map[session.Code]session.Submit{
		session.BadRequest:  {Text: " \n"},
		session.TooLarge:    {Text: strings.Repeat("a", session.MaxPrompt+1)},
		session.Unsupported: {Files: pictureFile(4)},
		session.Conflict:    {Text: "go", Flags: []string{"--yes"}},
	} {
		_, err := session.Call(r.ctx, r.unopened(), msg)
		r.refused(err, code)
	}
	r.equal(len(r.events()), 0)
}

func TestARetryKeyAdmitsAMessageOnce(t *testing.T) {
	r := start(t, echo)
	msg := session.Submit{Text: "caf\xe9", Key: "k", Files: pictureFile(4)}
	first := r.submit(msg)
	r.equal(r.submit(msg), first)
	want := r.ends(transcript.Completed)
	r.restart()
	r.equal(r.submit(msg), first)
	result, err := session.Call(r.ctx, r.unopened(), session.Await{Receipt: first, Each: ignore})
	r.must(err)
	r.equal(result, want)

	_, err = session.Call(r.ctx, r.session, session.Submit{Text: "other", Key: "k", Files: msg.Files})
	r.refused(err, session.Conflict)
	_, err = session.Call(r.ctx, r.session, session.Submit{Text: msg.Text, Key: "k", Files: pictureFile(5)})
	r.refused(err, session.Conflict)
	_, err = session.Call(r.ctx, r.unopened(), session.Deliver{Text: msg.Text, Key: "k", Files: msg.Files})
	r.refused(err, session.Conflict)
	only[transcript.User](r)
}

func TestARetryRunsAMessageThatItsOwnerLeftQueued(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Says("B"))
	r.say("a")
	r.streams("A")
	msg := session.Submit{Text: "b", Key: "k"}
	receipt := r.submit(msg)
	headless(r)
	r.restart()
	r.must(r.session.Release())
	_, err := session.Call(r.ctx, r.unopened(), session.Await{Receipt: receipt, Each: ignore})
	r.equal(errors.Is(err, session.ErrOrphaned), true)

	r.restart()
	r.equal(r.submit(msg), receipt)
	result, err := session.Call(r.ctx, r.unopened(), session.Await{Receipt: receipt, Each: ignore})
	r.must(err)
	r.equal(result.Text, "B")
}

func TestARetryKeyDeliversAParcelOnce(t *testing.T) {
	r := start(t, modeltest.Script{})
	parcel := session.Deliver{Text: "plot", Files: pictureFile(4), Key: "k"}
	first, err := session.Call(r.ctx, r.unopened(), parcel)
	r.must(err)
	r.restart()
	again, err := session.Call(r.ctx, r.unopened(), parcel)
	r.must(err)
	r.equal(again, first)
	parcel.Files = pictureFile(5)
	_, err = session.Call(r.ctx, r.unopened(), parcel)
	r.refused(err, session.Conflict)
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

func TestTheJournalRecordsWhichMessagesArePaused(t *testing.T) {
	r := start(t, modeltest.Answers(func(modeltest.Request) modeltest.Step { return modeltest.Step{Text: "so far", Hang: true} }))
	r.say("first")
	ids := []string{r.submit(session.Submit{Text: "second"}).MessageID}
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.equal(only[transcript.Notice](r).Queue, &transcript.QueueChange{Paused: ids})

	r.restart()
	r.say("third")
	paused, err := session.Call(r.ctx, r.session, session.ReadPaused{})
	r.must(err)
	r.equal(paused, ids)

	r.must(r.do(session.Resume{}))
	r.equal(all[transcript.Notice](r)[1].Queue, &transcript.QueueChange{Resumed: ids})
	paused, err = session.Call(r.ctx, r.session, session.ReadPaused{})
	r.must(err)
	r.equal(paused, []string{})
}

func (r *rig) paused() []string {
	r.Helper()
	paused, err := session.Call(r.ctx, r.session, session.ReadPaused{})
	r.must(err)
	return paused
}

func TestTheQueueRunsAsTheJournalSays(t *testing.T) {
	gate := make(chan struct{})
	r := start(t, modeltest.Waits(gate).Says("A").Says("C").Says("D").Says("B"))
	r.say("a")
	b := []string{r.submit(session.Submit{Text: "b"}).MessageID}
	r.say("c")
	record := func(change transcript.QueueChange) {
		_, err := host.Journal(r.session).Append(transcript.Notice{Queue: &change})
		r.must(err)
	}

	record(transcript.QueueChange{Paused: b})
	r.equal(r.paused(), b)
	close(gate)
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.equal(r.paused(), b)

	record(transcript.QueueChange{Resumed: b})
	r.equal(len(r.paused()), 0)
	r.run("d")
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: A", "user: c", "assistant: C", "user: d", "assistant: D", "user: b", "assistant: B")
}

func TestAReopenedSessionsWholeQueueIsPausedWhateverItsLastRecord(t *testing.T) {
	r := start(t, modeltest.Hangs("A").Hangs("B").Says("E").Says("D").Says("C"))
	r.say("a")
	r.streams("A")
	r.say("b")
	r.say("c")
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.must(r.do(session.Resume{}))
	r.streams("B")
	r.say("d")
	r.equal(len(r.paused()), 0)

	r.crash()
	r.ends(transcript.Interrupted)
	queue := r.fold().Queue
	resumed, neverPaused := queue[0].ID, queue[1].ID
	r.must(r.do(session.Requeue{MessageID: resumed, Steers: true}))
	r.equal(r.run("e").Text, "E")
	r.equal(r.paused(), []string{neverPaused, resumed})

	r.must(r.do(session.Resume{}))
	r.ends(transcript.Completed)
	r.ends(transcript.Completed)
	r.equal(len(r.fold().Queue), 0)
}
