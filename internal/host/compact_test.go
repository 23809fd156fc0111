package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

// long takes about 5,000 tokens.
var long = strings.Repeat("old words ", 2000)

const (
	heading    = "heading: " + transcript.EarlierDeliveries
	compacting = "notice: Compacting the conversation to make room."
	overflow   = "prompt is too long"
)

// tight is a window that long nearly fills.
func tight(r *rig) { r.agent.ContextWindow = 7000 }

func TestEarlierDeliveriesStandFirstAfterEachCompaction(t *testing.T) {
	r := start(t, sends(web("one", "plot.png")).Says(long).Says("First summary").
		Calls("channel_send", tui("three")).Says("Sent.").Says("Second summary").Says("Here."), yes)
	r.run("a")
	_, err := session.Call(r.ctx, r.unopened(), session.Deliver{Text: "two"})
	r.must(err)
	records := r.events()
	r.must(r.do(session.Compact{}))
	r.equal(len(r.lastRequest().Tools), 0)
	r.equal(r.events()[:len(records)], records)

	r.run("b")
	r.contains(r.lastRequest().Messages[1].Text, "First summary")
	r.lacks(string(r.lastRequest().Body), "old words")
	r.shows(heading, "delivery: one", "delivery: two", "summary: First summary", "user: b", "tool: ok", "delivery: three", "assistant: Sent.")

	r.must(r.do(session.Compact{}))
	r.contains(r.lastRequest().Last().Text, "First summary", "User: b")
	r.restart()
	r.run("c")
	r.lacks(string(r.lastRequest().Body), "First summary")
	r.shows(heading, "delivery: one", "delivery: two", "delivery: three", "summary: Second summary", "user: c", "assistant: Here.")
	r.equal(r.asset(all[transcript.Delivery](r)[0].Files[0]), picture(8, 8))
}

func TestCompactingTwiceInARowAsksTheModelOnce(t *testing.T) {
	r := start(t, modeltest.Says(long).Says("Summary"))
	r.run("a")
	r.must(r.do(session.Compact{}))
	r.contains(r.do(session.Compact{}).Error(), "nothing to compact")
	r.shows("summary: Summary")
}

func TestANearlyFullWindowIsCompactedAndKeepsTheNewMessage(t *testing.T) {
	r := start(t, sends(web("plot")).Says(long).Says("Summary").Says("Here."), yes, tight)
	r.run("a")
	r.run("the new message")
	r.contains(r.lastRequest().Last().Text, "Summary", "the new message")
	r.shows(heading, "delivery: plot", "summary: Summary", "user: the new message", compacting, "assistant: Here.")
}

func TestAWindowThatFillsDuringARunIsCompactedBetweenRounds(t *testing.T) {
	r := start(t, modeltest.Says(long).And("channel_send", web("plot")).Says("Summary").Says("Here."), yes, tight)
	result := r.run("a")
	r.equal(len(result.Deliveries), 1)
	r.shows(heading, "delivery: plot", "summary: Summary", compacting, "assistant: Here.")
}

func TestAnOverflowIsCompactedAndRetried(t *testing.T) {
	for _, words := range []string{
		overflow, "input exceeds the context window", "this model's maximum context length is 8192",
		"the request exceeds the available context size", "the input token count exceeds the maximum",
	} {
		t.Run(words, func(t *testing.T) {
			r := start(t, modeltest.Says(long).Fails(400, words).Says("Summary").Says("Here."))
			r.run("a")
			r.run("b")
			r.shows("summary: Summary", "user: b", compacting, "assistant: Here.")
		})
	}
}

func TestASecondOverflowEndsTheRun(t *testing.T) {
	r := start(t, modeltest.Says(long).Fails(400, overflow).Says("Summary").Fails(400, overflow))
	r.run("a")
	r.say("b")
	r.contains(r.ends(transcript.Failed).Error, "still too long")
	only[transcript.Compaction](r)
}

func TestAFailedCompactionLeavesTheHistoryAsItWas(t *testing.T) {
	first := modeltest.Says(long)
	down := first
	for range 10 {
		down = down.Fails(503, "")
	}
	for says, script := range map[string]modeltest.Script{
		"bad key":          first.Fails(401, "bad key"),
		"tried 10 times":   down,
		overflow:           first.Fails(400, overflow).Fails(400, overflow).Fails(400, overflow),
		"was empty":        first.Says(" "),
		"was cut off":      first.Then(modeltest.Step{Text: "Summ", Finish: "length"}),
		"frees too little": first.Says(long),
	} {
		t.Run(says, func(t *testing.T) {
			r := start(t, script.Says("Here."))
			r.run("a")
			r.contains(r.do(session.Compact{}).Error(), says, "left the history as it was")
			none[transcript.Compaction](r)
			r.equal(r.run("b").Text, "Here.")
			r.equal(r.lastRequest().Messages[2].Text, long)
		})
	}
}

func TestAFailedAutomaticCompactionIsTriedOnceAndTheRunGoesOn(t *testing.T) {
	r := start(t, modeltest.Says(long).Fails(401, "no summary").Calls("channel_list", nil).Says("Here."), tight)
	r.run("a")
	r.equal(r.run("b").Text, "Here.")
	r.contains(all[transcript.Notice](r)[1].Text, "no summary", "left the history as it was")
	none[transcript.Compaction](r)
}

func TestAnInterruptedAutomaticCompactionLeavesNoTrace(t *testing.T) {
	r := start(t, modeltest.Says(long).Hangs("Half a summ"), tight)
	r.run("a")
	r.say("b")
	r.requested(2)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.shows("user: a", "assistant: "+strings.TrimSpace(long), "user: b", compacting, "notice: Interrupted")
}

func TestAnInterruptedCompactionLeavesTheHistoryAndPausesTheQueue(t *testing.T) {
	r := start(t, modeltest.Says(long).Hangs("Half a summ").Says("Here."))
	r.run("a")
	done := make(chan error, 1)
	go func() { done <- r.do(session.Compact{}) }()
	r.requested(2)
	r.refused(r.do(session.Compact{}), session.Conflict)
	r.say("b")
	r.must(r.do(session.Stop{}))
	r.equal(errors.Is(<-done, context.Canceled), true)
	r.equal(len(r.fold().Queue), 1)
	r.must(r.do(session.Resume{}))
	r.ends(transcript.Completed)
	r.shows("user: a", "assistant: "+strings.TrimSpace(long), "user: b", "assistant: Here.")
}

func TestAMessageSentDuringACompactionRunsAfterIt(t *testing.T) {
	gate := make(chan struct{})
	r := start(t, modeltest.Says(long).Waits(gate).Says("Summary").Says("Here."))
	r.run("a")
	done := make(chan error, 1)
	go func() { done <- r.do(session.Compact{}) }()
	r.requested(2)
	r.say("b")
	close(gate)
	r.must(<-done)
	r.ends(transcript.Completed)
	r.shows("summary: Summary", "user: b", "assistant: Here.")
}

func TestAFocusReachesTheSummariserWithEveryPiece(t *testing.T) {
	r := start(t, modeltest.Says(long+long).Says("First").Says("Second"))
	r.run("a")
	r.refused(r.do(session.Compact{Focus: strings.Repeat("x", session.MaxFocus+1)}), session.TooLarge)
	r.agent.ContextWindow = 9000
	r.must(r.do(session.Compact{Focus: "the API's names"}))
	pieces := r.server.Requests()[1:]
	r.equal(len(pieces), 2)
	for _, piece := range pieces {
		r.contains(piece.Last().Text, "<focus>\nthe API's names\n</focus>")
	}
}
