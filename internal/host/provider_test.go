package host_test

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestTheFirstRequestIsUnder10KB(t *testing.T) {
	r := start(t, modeltest.Says("Hello."), profile("build", nil))
	r.run("hi")
	r.equal(r.lastRequest().Tools, []string{
		"read", "write", "edit", "shell", "grep", "glob", "channel_list", "channel_send", "ask_user", "job", "fetch", "todo", "task",
	})
	if size := len(r.lastRequest().Body); size >= 10_000 {
		t.Errorf("it has %d bytes", size)
	}
}

func TestEachRequestBeginsWithTheOneBefore(t *testing.T) {
	script := modeltest.Calls("read", args{"path": "plot.png"}).Calls("channel_send", web("a<b", "plot.png")).Says("One.").Says("Two.")
	r := start(t, script, yes)
	r.run("first")
	r.restart()
	r.run("second")
	requests := r.server.Requests()
	for i, later := range requests[1:] {
		earlier := requests[i]
		r.equal(later.Messages[:len(earlier.Messages)], earlier.Messages)
		r.equal(later.Tools, earlier.Tools)
	}
}

func TestTheModelSeesItsArgumentsWithoutNewEscapes(t *testing.T) {
	const arguments = `{"command":"true && echo '<a>' >/dev/null"}`
	r := start(t, modeltest.Then(modeltest.Step{Calls: []modeltest.Call{{Name: "shell", Arguments: arguments}}}).Says("Done."), yes)
	r.run("go")
	r.equal(r.lastRequest().Messages[2].Calls[0].Arguments, arguments)
}

func TestEveryCallIsAnsweredAfterAnInterrupt(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "sleep 300"}).And("write", args{"path": "b", "content": "b"}).Says("Fine."), yes)
	r.say("go")
	next[transcript.ToolStart](r)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.run("stop")
	r.shows("user: go", "tool: interrupted", "tool: interrupted", "notice: Interrupted", "user: stop", "assistant: Fine.")
	r.equal(r.exists("b"), false)
}

func TestAnEmptyReplyIsAskedForAgainInAValidRequest(t *testing.T) {
	r := start(t, modeltest.Says("").Says(" \n").Says("Here."))
	r.run("a")
	const notice = "notice: The model's reply was empty. Asking again "
	r.shows("user: a", notice+"(2 of 4).", notice+"(3 of 4).", "assistant: Here.")
}

func TestAnInterruptBeforeTheFirstTokenLeavesAValidRequest(t *testing.T) {
	r := start(t, modeltest.Hangs("").Says("Here."))
	r.say("a")
	r.requested(1)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.run("b")
	r.shows("user: a", "notice: Interrupted", "user: b", "assistant: Here.")
}

func TestABadCallIsNotRunAndTheModelIsToldWhy(t *testing.T) {
	const whole = `{"path":"a","content":"a"}`
	for name, c := range map[string]struct{ tool, arguments, finish, says string }{
		"cut arguments":       {"write", `{"path":"a`, "", "not a complete JSON object"},
		"the output limit":    {"write", whole, "length", "cut off"},
		"an array":            {"write", `["a"]`, "", "not a complete JSON object"},
		"no arguments":        {"write", ``, "", "invalid arguments"},
		"an impossible name":  {"write a file!", whole, "", "there is no tool"},
		"a wrong type in one": {"write", `{"path":"a","content":1}`, "stop", "invalid arguments"},
	} {
		t.Run(name, func(t *testing.T) {
			step := modeltest.Step{Calls: []modeltest.Call{{Name: c.tool, Arguments: c.arguments}}, Finish: c.finish}
			r := start(t, modeltest.Then(step).Says("Sorry."), yes)
			r.run("go")
			r.contains(r.lastRequest().Last().Text, "Error: ", c.says)
			none[transcript.ToolStart](r)
		})
	}
}

func TestACutStreamRunsNoCallAndItsTextIsNotKept(t *testing.T) {
	cut := modeltest.Step{Text: "First try", Calls: []modeltest.Call{{Name: "write", Arguments: `{"path":"a","content":"a"}`}}, Cut: true}
	r := start(t, modeltest.Then(cut).Says("Second try"), yes)
	r.run("go")
	r.equal(only[transcript.Assistant](r).Text, "Second try")
	r.contains(only[transcript.Notice](r).Text, "2 of 4")
	r.equal(r.exists("a"), false)
}

func TestTransientFailuresAreTriedVisiblyForOverAMinute(t *testing.T) {
	script := modeltest.Fails(408, "a").Fails(409, "b").Fails(429, "c")
	for range 8 {
		script = script.Fails(503, "busy")
	}
	r := start(t, script.Says("Here."))
	r.say("a")
	r.contains(r.ends(transcript.Failed).Error, "busy", "10 times")
	r.equal(len(r.server.Requests()), 10)
	var waited time.Duration
	for _, notice := range all[transcript.Notice](r) {
		_, rest, _ := strings.Cut(notice.Text, "Trying again in ")
		wait, err := time.ParseDuration(strings.Fields(rest)[0])
		r.must(err)
		waited += wait
	}
	const usualFirstWait = 500 * time.Millisecond
	r.equal(waited*(usualFirstWait/r.agent.RetryWait), 75500*time.Millisecond)
	r.equal(r.run("b").Text, "Here.")
}

func TestAReplyThatKeepsBreakingOffIsPaidForOnlyFourTimes(t *testing.T) {
	r := start(t, modeltest.Cuts("a").Fails(503, "busy").Cuts("b").Cuts("c").Cuts("d"))
	r.say("a")
	r.contains(r.ends(transcript.Failed).Error, "5 times")
}

func TestALongRequestIsPricedAtItsTierAndTheNextIsCompactedBelowIt(t *testing.T) {
	reply := func(input int) modeltest.Step {
		return modeltest.Step{Text: "Done.", Usage: &modeltest.Usage{Input: input}}
	}
	r := start(t, modeltest.Then(reply(150_000)).Then(reply(250_000)).Says("A summary.").Says("Short."), func(r *rig) {
		r.agent.ContextWindow = 1_000_000
		r.agent.Price = config.Price{Input: 2, LongAbove: 200_000, Long: &config.Price{Input: 4}}
	})
	r.equal(r.run(strings.Repeat("word ", 40_000)).Usage.Cost, 0.3)
	r.equal(r.run("b").Usage.Cost, 1.0)
	r.run("c")
	r.equal(only[transcript.Compaction](r).Summary, "A summary.")
}

func TestAServersOwnWindowBeatsTheAssumedOne(t *testing.T) {
	r := start(t, modeltest.Says("One.").Says("Two."), func(r *rig) { r.agent.ServerWindow = func(context.Context) int { return 4096 } })
	r.equal(r.run("a").Context.Window, 4096)
	r.run("b")
	r.contains(only[transcript.Notice](r).Text, "only 4096 tokens", "OLLAMA_CONTEXT_LENGTH")
}

func TestAPermanentFailureIsNotRetried(t *testing.T) {
	r := start(t, modeltest.Fails(401, "bad key"))
	r.say("a")
	r.contains(r.ends(transcript.Failed).Error, "bad key")
	r.equal(len(r.server.Requests()), 1)
}

func TestRetryAfterIsHonouredAndItsWaitCanBeInterrupted(t *testing.T) {
	r := start(t, modeltest.Then(modeltest.Step{Status: 429, RetryAfter: "100"}).Then(modeltest.Step{Status: 429, RetryAfter: "3600"}))
	r.say("a")
	r.contains(next[transcript.Notice](r).Text, (100 * time.Second).String())
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.say("b")
	r.contains(r.ends(transcript.Failed).Error, "asks for a wait")
}

func TestAServerThatTruncatesSilentlyIsReportedOnceInARun(t *testing.T) {
	usage := &modeltest.Usage{Input: 4096, Output: 5}
	list := modeltest.Step{Calls: []modeltest.Call{{Name: "channel_list"}}, Usage: usage}
	r := start(t, modeltest.Then(list).Then(modeltest.Step{Text: "Done.", Usage: usage}))
	r.run(strings.Repeat("word ", 10_000))
	r.contains(only[transcript.Notice](r).Text, "4096", "OLLAMA_CONTEXT_LENGTH")
}

func TestBadImagesAreErrorsAndAWideOneIsShrunk(t *testing.T) {
	script := modeltest.Calls("read", args{"path": "a.png"}).And("read", args{"path": "c.png"}).And("read", args{"path": "wide.png"})
	r := start(t, script.Says("Seen.").Says("Still here."))
	r.write("a.png", []byte(`<svg xmlns="http://www.w3.org/2000/svg"></svg>`))
	r.write("c.png", nil)
	r.write("wide.png", picture(9000, 100))
	r.run("look")
	r.shows("user: look", "tool: error", "tool: error", "tool: ok", "assistant: Seen.")
	sent, err := png.DecodeConfig(bytes.NewReader(r.lastRequest().Last().Images[0]))
	r.must(err)
	r.equal(sent.Width, 2000)
	failed := func(result transcript.ToolResult) bool { return result.State != transcript.CallOK } // Parallel calls end in any order.
	r.equal(r.asset(slices.DeleteFunc(all[transcript.ToolResult](r), failed)[0].Files[0]), picture(9000, 100))
	r.run("again")
}

func TestAnImageThatTheServerRefusesBecomesANote(t *testing.T) {
	r := start(t, modeltest.Says("Good.").Fails(400, "could not process image").Says("No picture.").Says("Still here."))
	for _, size := range []int{4, 5} {
		r.submit(session.Submit{Files: pictureFile(size)})
		r.ends(transcript.Completed)
	}
	only[transcript.MediaRefused](r)
	r.restart()
	r.run("again")
	messages := r.lastRequest().Messages
	r.equal(messages[1].Images, [][]byte{picture(4, 4)})
	r.equal(len(messages[3].Images), 0)
	r.contains(messages[3].Text, "a.png is left out")
}

func TestInstructionsReadTheSameInEveryEncoding(t *testing.T) {
	for name, content := range map[string]string{
		"plain":        "é\nb\n",
		"BOM and CRLF": "\xef\xbb\xbfé\r\nb\r\n",
		"UTF-16LE":     "\xff\xfe\xe9\x00\r\x00\n\x00b\x00",
		"UTF-16BE":     "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, modeltest.Says("Hello."))
			r.write("AGENTS.md", []byte(content))
			r.run("hi")
			r.contains(r.lastRequest().Messages[0].Text, "AGENTS.md:\n\né\nb")
		})
	}
}

func TestInstructionsThatCannotBeUsedAreLeftOutWithANotice(t *testing.T) {
	for name, prepare := range map[string]func(*rig){
		"too large": func(r *rig) { r.write("AGENTS.md", bytes.Repeat([]byte("marker "), 50_000)) },
		"a folder":  func(r *rig) { r.write("AGENTS.md/a", []byte("marker")) },
		"a link out": func(r *rig) {
			outside := filepath.Join(r.TempDir(), "notes")
			r.must(os.WriteFile(outside, []byte("marker"), 0o644))
			if err := os.Symlink(outside, r.path("AGENTS.md")); err != nil {
				r.Skip("no symbolic links here:", err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, modeltest.Says("Hello."), prepare)
			r.run("hi")
			r.lacks(r.lastRequest().Messages[0].Text, "marker")
			r.contains(only[transcript.Notice](r).Text, "AGENTS.md is left out")
		})
	}
}

func TestARunStopsAtItsLimitOfRounds(t *testing.T) {
	r := start(t, modeltest.Calls("channel_list", nil).Calls("channel_list", nil), func(r *rig) { r.agent.MaxRounds = 2 })
	r.say("go")
	r.contains(r.ends(transcript.Failed).Error, "2 rounds")
}

func TestAGrantLastsForItsSessionAlone(t *testing.T) {
	send := web("text")
	r := start(t, sends(send).Calls("channel_send", send).Says("One.").
		Calls("channel_send", send).Calls("channel_send", tui("text")).Says("Two.").Calls("channel_send", send))
	r.say("first")
	r.answer(transcript.AllowSession)
	r.ends(transcript.Completed)
	r.restart()
	r.say("second")
	r.contains(r.answer(transcript.Deny).Title, transcript.TerminalChannel)
	r.ends(transcript.Completed)
	r.equal(len(all[transcript.Delivery](r)), 3)

	other, err := r.host.Open(r.ctx, session.Open{})
	r.must(err)
	r.session, r.id, r.seen = other, other.ID(), 0
	r.say("third")
	r.contains(next[transcript.Approval](r).Title, transcript.WebChannel)
}

type panicking struct{}

func (panicking) Stream(_ context.Context, _ model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	onDelta(transcript.Delta{Text: "So far"})
	panic("a bug")
}

func TestAPanicFailsTheRunAndKeepsItsReply(t *testing.T) {
	r := start(t, modeltest.Says("Mended."))
	working := r.agent.Model
	r.agent.Model = panicking{}
	r.say("hi")
	result := r.ends(transcript.Failed)
	r.equal([]string{result.Error, result.Text}, []string{"internal error: a bug", "So far"})
	r.agent.Model = working
	r.run("again")
}

func TestCallsPastTheLimitOfAReplyDoNotRunAndTheModelIsTold(t *testing.T) {
	calls := slices.Repeat([]modeltest.Call{{Name: "channel_list", Arguments: "{}"}}, 300)
	r := start(t, modeltest.Then(modeltest.Step{Calls: calls}).Says("Done."))
	r.run("go")
	r.equal(len(all[transcript.ToolStart](r)), 256)
	r.contains(r.lastRequest().Last().Text, "at most 256 calls", "had 300")
}
