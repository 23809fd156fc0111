//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// FailsWith requires exit code 1, and a last event with this error_code.
func (p *process) FailsWith(code string) *process {
	p.t.Helper()
	lines := strings.Split(strings.TrimSpace(p.Exits(1).Stdout.String()), "\n")
	equal(p.t, "error_code", fmt.Sprint(decode[args](p.t, lines[len(lines)-1])["error_code"]), code)
	return p
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %.3000q", part, text)
		}
	}
}

func omits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in %.3000q", part, text)
		}
	}
}

func always(step model.Step) model.Script {
	return model.Answers(func(model.Request) model.Step { return step })
}

func rawCall(name, arguments string) model.Step {
	return model.Step{Calls: []model.Call{{Name: name, Arguments: arguments}}}
}

const (
	bareCall   = `{"name": "read", "arguments": {"path": "a.txt"}}`
	callAsText = "<tool_call>" + bareCall + "</tool_call>"
)

func TestAnUnfinishedReplyIsAskedForAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply        model.Step
		told, answer string
	}{
		"nothing":             {model.Step{}, "was empty", "done."},
		"reasoning alone":     {model.Step{Reasoning: "Hm."}, "was empty", "done."},
		"half a sentence":     {model.Step{Text: "It is ", Finish: "length"}, "Continue from", "It is done."},
		"reasoning, then cut": {model.Step{Reasoning: "Hm", Finish: "length"}, "Think less", "done."},
		"a call as text":      {model.Step{Text: callAsText}, "Nothing ran", "done."},
		"a call amid text":    {model.Step{Text: "Reading.\n" + callAsText + "\nThen I fix it."}, "Nothing ran", "done."},
		"a call with no tags": {model.Step{Text: bareCall + "\n" + bareCall}, "Nothing ran", "done."},
		"a call described":    {model.Step{Text: "I will run:\n```json\n" + bareCall + "\n```\nPlease wait."}, "Nothing ran", "done."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Calls("glob", args{"pattern": "*"}).Then(c.reply).Says("done."))
			equal(t, "stdout", w.Run("send", "go").Stdout.String(), c.answer+"\n")
			mentions(t, w.model.LastRequest().Last().Text, c.told)
		})
	}
}

func TestACallWrittenAsTextIsFoundAcrossACut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Text: callAsText[:30], Finish: "length"}).Says(callAsText[30:]).Says("Done."))
	equal(t, "stdout", w.Run("send", "go").Stdout.String(), "Done.\n")
}

func TestReasoningWithOnlyAClosingTagIsNoPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	const mention = "It ends at </think>, or `</think>`."
	w := newWorld(t, model.Says("Hm.\n</think>\n\nAnswer.").Says(mention))
	equal(t, "stdout", w.Run("send", "go").Stdout.String(), "Answer.\n")
	equal(t, "stdout", w.Run("send", "-c", "go").Stdout.String(), mention+"\n")
}

func TestAModelThatNeverFinishesFailsTheTurnAndNotTheSession(t *testing.T) {
	t.Parallel()
	cutCall := rawCall("write", `{"path":"a","content":"a`)
	cutCall.Finish = "length"
	for name, c := range map[string]struct {
		reply model.Step
		code  string
	}{
		"nothing":        {model.Step{Text: " \n"}, "empty"},
		"a call as text": {model.Step{Text: callAsText}, "empty"},
		"cut text":       {model.Step{Text: "and ", Finish: "length"}, "truncated"},
		"a cut call":     {cutCall, "truncated"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Then(c.reply).Then(c.reply).Then(c.reply).Then(c.reply).Says("Here."))
			w.Start("send", "--json", "go").FailsWith(c.code)
			equal(t, "the next answer", w.Run("send", "-c", "again").Stdout.String(), "Here.\n")
		})
	}
}

func TestAReplyThatQuotesACallIsAnAnswer(t *testing.T) {
	t.Parallel()
	const reply = "Qwen writes `" + callAsText + "`"
	equal(t, "stdout", newWorld(t, model.Says(reply)).Run("send", "how?").Stdout.String(), reply+"\n")
}

func TestACallThatIsDescribedTwiceOrHasBeenMadeIsPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	const reply = "The call is " + bareCall
	w := newWorld(t, model.Says(reply).Says(reply).Calls("read", args{"path": "a.txt"}).Says(reply))
	w.Write("a.txt", nil)
	for range 2 {
		equal(t, "stdout", w.Run("send", "how?").Stdout.String(), reply+"\n")
	}
}

func TestAWriteDoesNotReplaceTextThatTheModelHasNotSeen(t *testing.T) {
	t.Parallel()
	read, write := args{"path": "a.txt"}, args{"path": "a.txt", "content": "the model's\n"}
	w := newWorld(t, model.Calls("read", read).And("write", write).Says("Read, but too late.").
		Calls("write", write).Says("Changed since.").
		Calls("edit", args{"path": "a.txt", "old_string": "two", "new_string": "2"}).Calls("write", write).Says("Edited unseen.").
		Calls("write", write).And("write", args{"path": "a.txt", "content": "again\n"}).Says("Mentioned.").
		Calls("write", write).Says("Its own."))
	content := func() string {
		data, _ := os.ReadFile(filepath.Join(w.dir, "a.txt"))
		return string(data)
	}
	w.Write("a.txt", []byte("one\n"))
	w.Run("send", "--yes", "go").Prints("you have not seen its text yet")
	w.Write("a.txt", []byte("one\ntwo\n"))
	w.Run("send", "--yes", "-c", "go").Prints("has changed since you read it")
	w.Run("send", "--yes", "-c", "go")
	equal(t, "the file", content(), "one\n2\n")
	w.Run("send", "--yes", "-c", "replace @a.txt")
	equal(t, "the file", content(), "again\n")
	w.Run("send", "--yes", "-c", "go")
	equal(t, "the file", content(), "the model's\n")
}

func TestALoopIsToldSoAndThenStopped(t *testing.T) {
	t.Parallel()
	missing, other := rawCall("read", `{"path":"missing.txt"}`), rawCall("read", `{"path":"other.txt"}`)
	for name, c := range map[string]struct {
		cycle    []model.Step
		requests int
	}{
		"a failing call":        {[]model.Step{missing}, 8},
		"two calls in turn":     {[]model.Step{missing, other}, 15},
		"a call that works":     {[]model.Step{rawCall("glob", `{"pattern":"*"}`)}, 24},
		"a failure with a time": {[]model.Step{rawCall("shell", `{"command":"echo FAIL 0.$$s; false"}`)}, 8},
		"another spelling":      {[]model.Step{rawCall("read", `{"path":"x","limit":1}`), rawCall("Read", `{"limit": "1", "path": "x"}`)}, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var replies atomic.Int32
			w := newWorld(t, model.Answers(func(model.Request) model.Step { return c.cycle[int(replies.Add(1)-1)%len(c.cycle)] }))
			w.Start("send", "--json", "--yes", "--max-rounds", "40", "go").FailsWith("loop")
			equal(t, "the number of requests", len(w.model.Requests()), c.requests)
			mentions(t, string(w.model.Requests()[6].Body), "repeating yourself")
		})
	}
}

func TestACallWhoseResultChangesHasLongerBeforeItIsStopped(t *testing.T) {
	t.Parallel()
	w := newWorld(t, always(rawCall("shell", `{"command":"echo >> count; wc -l < count; false"}`)))
	w.Start("send", "--json", "--yes", "go").FailsWith("loop")
	requests := w.model.Requests()
	equal(t, "the number of requests", len(requests), 100)
	omits(t, string(requests[11].Body), "repeating")
	mentions(t, requests[12].Last().Text, "repeating yourself")
}

func TestACallWrittenAsTextIsNoSummary(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says(strings.Repeat("word ", 1000)).Fails(400, "prompt is too long").Says(callAsText).Says("Here."))
	w.Run("send", "the codeword")
	w.Start("send", "-c", "--json", "two").FailsWith("context")
	w.Run("send", "-c", "three")
	mentions(t, string(w.model.LastRequest().Body), "the codeword")
}

func TestRerunningATestBetweenEditsIsNoLoop(t *testing.T) {
	t.Parallel()
	var script model.Script
	for try := range 10 {
		script = script.Calls("write", args{"path": fmt.Sprint(try), "content": "a"}).Calls("shell", args{"command": "false"})
	}
	w := newWorld(t, script.Says("I give up."))
	w.Run("send", "--yes", "go")
	omits(t, string(w.model.LastRequest().Body), "repeating")
}

func TestPollingAJobIsNoLoop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "sleep 300", "background": true}).Answers(func(req model.Request) model.Step {
		if len(req.Messages) > 60 {
			return model.Step{Text: "Still running."}
		}
		_, rest, _ := strings.Cut(req.Messages[3].Text, "Job ")
		return rawCall("job", fmt.Sprintf(`{"id":%q}`, strings.Fields(rest)[0]))
	}))
	w.Run("send", "--yes", "go")
	omits(t, string(w.model.LastRequest().Body), "repeating")
}

func TestACallWithOneReadingIsRepaired(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tool, arguments, result string }{
		"a number as a string":    {"read", `{"path":"a.txt","offset":"2","limit":"1"}`, "2\ttwo\n["},
		"an array as a string":    {"todo", `{"items":"[{\"text\":\"Plan\",\"status\":\"pending\"}]"}`, "Plan"},
		"a description":           {"shell", `{"command":"echo ran","description":"Say it"}`, "ran\n[Ignored, since shell takes no such argument: description.]"},
		"a capital":               {"Read", `{"path":"a.txt"}`, "1\tone"},
		"another agent's names":   {"Bash", `{"cmd":"cat a.txt"}`, "one\ntwo"},
		"ripgrep's options":       {"Grep", `{"pattern":"TWO","-i":true,"-n":true,"output_mode":"content"}`, "a.txt:2:two"},
		"a shell's argument list": {"shell", `{"command":["bash","-lc","cat a.txt"]}`, "one\ntwo"},
		"a raw line break":        {"shell", "{\"command\":\"echo a\necho b\"}", "a\nb"},
		"an empty object first":   {"read", `{}{"file_path":"a.txt"}`, "1\tone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, model.Then(rawCall(c.tool, c.arguments)).Says("Done."))
			w.Write("a.txt", []byte("one\ntwo\nthree\n"))
			result := only[transcript.ToolResult](w.Run("send", "--json", "--allow", "shell", "go").Events())[0]
			equal(t, "the state", result.State, transcript.CallOK)
			mentions(t, w.model.LastRequest().Last().Text, c.result)
		})
	}
}

func TestACallWithNoOneReadingIsShownTheRightForm(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{`{"command":"touch ran","cwd":"sub"}`, `{"command":"touch ran","dry_run":true}`, `{'command':'touch ran'}`} {
		w := newWorld(t, model.Then(rawCall("shell", arguments)).Says("Sorry."))
		w.Run("send", "--yes", "go")
		mentions(t, w.model.LastRequest().Last().Text, "Error: ", "call it as shell(command, ")
		if _, err := os.Stat(filepath.Join(w.dir, "ran")); err == nil {
			t.Errorf("%s ran", arguments)
		}
	}
}

func TestARepairedCallIsBoundByTheRulesAndTheProfile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("Read", args{"file_path": "secret.txt"}).And("Bash", args{"command": "cat secret.txt"}).Says("No."))
	w.Configure("[permissions]\ndeny = ['read(secret.txt)']")
	w.Write("secret.txt", []byte("marker"))
	w.Run("send", "--yes", "--profile", "reviewer", "go")
	sent := string(w.model.LastRequest().Body)
	mentions(t, sent, "denied by the user's rule read(secret.txt)", "there is no tool")
	omits(t, sent, "marker")
}

func TestAFailedTurnSaysWhyInItsErrorCode(t *testing.T) {
	t.Parallel()
	for code, c := range map[string]struct {
		script model.Script
		flags  []string
	}{
		"auth":       {script: model.Fails(401, "bad key")},
		"rate_limit": {script: model.Fails(429, "Please try again in 1h2m.")},
		"context":    {script: model.Fails(400, "Your request exceeded model token limit: 262144")},
		"provider":   {script: model.Fails(400, "no")},
		"budget":     {always(rawCall("channel_list", "{}")), []string{"--max-rounds", "1"}},
		"timeout":    {always(model.Step{Hang: true}), []string{"--timeout", "1s"}},
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			newWorld(t, c.script).Start(append([]string{"send", "--json", "go"}, c.flags...)...).FailsWith(code)
		})
	}
	w := newWorld(t, model.Says("Fine."))
	omits(t, w.Run("send", "--json", "go").Stdout.String(), "error_code")
	for _, session := range []string{"--continue=false", "--continue"} {
		equal(t, "the code of a missing key", w.Start("send", "--json", session, "-m", "openai/any", "go").Exits(2).Result().ErrorCode, transcript.AuthError)
	}
}

func TestAnOutageIsWaitedOutVisiblyAndInterruptibly(t *testing.T) {
	t.Parallel()
	w := newWorld(t, always(model.Step{Status: 503, Message: "busy"}))
	w.Start("send", "go").Prints("Trying again in 4s (5 of 10)").Signal(syscall.SIGINT).Exits(130)
}
