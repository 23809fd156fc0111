package host_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/model/modeltest"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
)

// cast scripts each agent of a session by its prompt: its replies in order, then "PROMPT is done".
type cast map[string][]modeltest.Step

func (c cast) script() modeltest.Script { return modeltest.Answers(c.answer) }

func (c cast) answer(req modeltest.Request) modeltest.Step {
	prompt, replies := promptOf(req), 0
	for _, m := range req.Messages {
		if m.Role == "assistant" {
			replies++
		}
	}
	if replies < len(c[prompt]) {
		return c[prompt][replies]
	}
	return modeltest.Step{Text: prompt + " is done"}
}

func promptOf(req modeltest.Request) string { return req.Messages[1].Text }

// calling is a reply of calls, given as a name and its arguments in turn.
func calling(pairs ...any) (step modeltest.Step) {
	for pair := range slices.Chunk(pairs, 2) {
		arguments, _ := transcript.JSON(pair[1])
		step.Calls = append(step.Calls, modeltest.Call{Name: pair[0].(string), Arguments: string(arguments)})
	}
	return step
}

func task(prompt string) args { return args{"name": prompt, "prompt": prompt} }

// requestOf returns the last request of the agent with that prompt.
func (r *rig) requestOf(prompt string) modeltest.Request {
	r.Helper()
	for _, req := range slices.Backward(r.server.Requests()) {
		if promptOf(req) == prompt {
			return req
		}
	}
	r.Fatalf("no agent had the prompt %q", prompt)
	return modeltest.Request{}
}

func profile(name string, own map[string]config.Profile) func(*rig) {
	return func(r *rig) {
		var err error
		r.agent.Profiles, err = policy.NewProfiles(own)
		r.must(err)
		r.agent.Profile, err = r.agent.Profiles.Find(name)
		r.must(err)
	}
}

func TestSubagentsRunSideBySideAndReport(t *testing.T) {
	agents := cast{
		"go":    {calling("task", task("north"), "task", task("south"))},
		"north": {calling("read", args{"path": "a.txt"})},
	}
	var met sync.WaitGroup
	met.Add(2)
	r := start(t, modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		if promptOf(req) != "go" && len(req.Messages) == 2 { // neither is answered until both have asked
			met.Done()
			met.Wait()
		}
		step := agents.answer(req)
		step.Usage = &modeltest.Usage{Input: 100, Output: 10}
		return step
	}))
	r.write("a.txt", []byte("only the child reads this"))
	result := r.run("go")

	r.equal(result.Text, "go is done")
	r.equal(result.Usage.InputTokens, 500)
	r.shows("user: go", "tool: ok", "tool: ok", "assistant: go is done")
	parent := r.requestOf("go")
	r.equal([]string{parent.Messages[3].Text, parent.Messages[4].Text}, []string{"north is done", "south is done"})
	r.lacks(string(parent.Body), "only the child reads this")

	fold := r.fold()
	card := fold.Entries[1].Card
	north := fold.Subagent(card.Task)
	r.equal([]any{card.Progress, north.Name, north.State, len(north.Fold.Entries)}, []any{"1 call", "north", transcript.CallOK, 3})
	r.contains(north.Fold.Entries[1].Card.Output, "only the child reads this")

	span, err := session.Call(r.ctx, r.unopened(), session.ReadSpan{Before: session.End, Entries: 2})
	r.must(err)
	r.equal(span.Fold().Subagent(card.Task).Fold.Entries, north.Fold.Entries)
}

func TestAChildCannotSendOnAChannelOrAsk(t *testing.T) {
	r := start(t, cast{
		"go":    {calling("task", task("child"))},
		"child": {calling("channel_send", web("look", "plot.png"), "channel_list", args{}, "ask_user", args{"question": "?", "format": "text"})},
	}.script(), yes)
	r.run("go")

	none[transcript.Delivery](r)
	none[transcript.Question](r)
	child := r.requestOf("child")
	r.lacks(strings.Join(child.Tools, " ")+child.Messages[0].Text, "channel", "ask_user")
	for _, result := range child.Messages[3:] {
		r.contains(result.Text, "there is no tool")
	}
}

func TestAChildCannotExceedItsParent(t *testing.T) {
	write := calling("write", args{"path": "new.txt", "content": "x"})
	agents := cast{
		"go":         {calling("task", args{"prompt": "child", "profile": "build"})},
		"child":      {write, calling("task", args{"prompt": "grandchild", "profile": "build"})},
		"grandchild": {write},
	}
	for name, c := range map[string]struct {
		changes []func(*rig)
		status  transcript.Status
		told    string
	}{
		"its profile":      {[]func(*rig){yes, profile("reviewer", nil)}, transcript.Completed, "there is no tool"},
		"a deny rule":      {[]func(*rig){yes, profile("build", nil), denies("edit")}, transcript.Completed, "denied by the user's rule"},
		"nobody to ask it": {[]func(*rig){headless, profile("build", nil)}, transcript.Blocked, "blocked"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, agents.script(), c.changes...)
			r.say("go")
			r.ends(c.status)
			r.equal(r.exists("new.txt"), false)
			r.contains(r.requestOf("child").Messages[3].Text, c.told)
			r.contains(r.requestOf("grandchild").Messages[3].Text, c.told)
		})
	}
}

func TestSubagentsAreBoundedInDepthNumberAndRounds(t *testing.T) {
	var many []any
	for i := range 30 {
		many = append(many, "task", task(fmt.Sprint("n", i)))
	}
	t.Run("depth", func(t *testing.T) {
		r := start(t, cast{"go": {calling("task", task("1"))}, "1": {calling("task", task("2"))}, "2": {calling("task", task("3"))}}.script())
		r.run("go")
		r.equal(len(all[transcript.Task](r)), 2)
		r.contains(r.requestOf("2").Last().Text, `there is no tool "task"`)
		r.equal(r.fold().Subagents[0].Fold.Entries[1].Card.Task, r.fold().Subagents[1].ID)
	})
	t.Run("number", func(t *testing.T) {
		r := start(t, cast{"go": {calling(many...)}}.script())
		r.run("go")
		r.equal(len(all[transcript.Task](r)), 24)
		r.equal(strings.Count(string(r.lastRequest().Body), "at most 24 subagents"), 6)
	})
	t.Run("rounds", func(t *testing.T) {
		list := calling("glob", args{"pattern": "*"})
		r := start(t, cast{"go": {calling("task", task("child"))}, "child": {list, list, list}}.script(), func(r *rig) { r.agent.MaxRounds = 2 })
		r.run("go")
		r.contains(r.lastRequest().Last().Text, "limit of 2 rounds")
	})
}

func TestChildrenAskOneAtATimeUnderTheirNames(t *testing.T) {
	write := func(path string) []modeltest.Step {
		return []modeltest.Step{calling("write", args{"path": path, "content": "x"})}
	}
	r := start(t, cast{
		"go": {calling("task", task("a"), "task", task("b"), "task", task("c"))}, "a": write("a"), "b": write("b"), "c": write("c"),
	}.script())
	r.say("go")

	first := next[transcript.Approval](r)
	r.equal(r.fold().Approval.ID, first.ID)
	refused := first.Title[len(first.Title)-1:]
	r.contains(first.Title, "Subagent “"+refused+"”")
	r.must(r.do(session.Decide{ApprovalID: first.ID, Choice: transcript.Deny}))
	r.answer(transcript.AllowSession) // which covers the third
	r.ends(transcript.Completed)

	r.equal(len(all[transcript.Approval](r)), 2)
	for _, name := range []string{"a", "b", "c"} {
		r.equal(r.exists(name), name != refused)
	}
}

func TestChildrenEndWithTheirParent(t *testing.T) {
	agents := cast{
		"go":     {calling("task", task("thinks"), "task", task("asks"))},
		"thinks": {{Text: "hm", Hang: true}},
		"asks":   {calling("shell", args{"command": "touch made"})},
	}
	for name, end := range map[string]func(*rig){"interrupt": func(r *rig) { r.must(r.do(session.Stop{})) }, "crash": (*rig).crash} {
		t.Run(name, func(t *testing.T) {
			r := start(t, agents.script())
			r.say("go")
			next[transcript.Approval](r)
			r.requested(3)
			end(r)
			r.ends(transcript.Interrupted)

			fold := r.fold()
			r.equal(fold.Approval, (*transcript.Approval)(nil))
			for _, sub := range fold.Subagents {
				r.equal(sub.State, transcript.CallInterrupted)
				if sub.Name == "asks" {
					r.equal(sub.Fold.Entries[1].Card.State, transcript.CallInterrupted)
				}
			}
			r.run("again") // the strict server takes the history
			r.equal(r.exists("made"), false)
		})
	}
}

func TestAChildsFailureIsItsCallsAlone(t *testing.T) {
	r := start(t, cast{"go": {calling("task", task("child"))}, "child": {{Status: 400, Message: "no such thing"}}}.script())
	r.run("go")
	r.contains(r.lastRequest().Last().Text, "no such thing")
}

func TestAChildCompactsItsOwnWindow(t *testing.T) {
	overflowed := false
	r := start(t, modeltest.Answers(func(req modeltest.Request) modeltest.Step {
		switch prompt := promptOf(req); {
		case len(req.Tools) == 0:
			return modeltest.Step{Text: "the child's summary"}
		case prompt == "child" && len(req.Messages) > 4 && !overflowed:
			overflowed = true
			return modeltest.Step{Status: 400, Message: "prompt is too long"}
		}
		read := calling("read", args{"path": "long.txt"})
		return cast{"go": {calling("task", task("child"))}, "child": {read, read}}.answer(req)
	}))
	r.write("long.txt", []byte(strings.Repeat("a line of some length\n", 1000)))
	r.run("go")
	r.equal(only[transcript.Compaction](r).Summary, "the child's summary")
	r.run("more")
	r.equal(promptOf(r.lastRequest()), "go")
	r.equal(r.fold().Entries[0].Text, "go")
}

func TestAChildOfAProfileHasItsModelAndInstructions(t *testing.T) {
	own := map[string]config.Profile{"scout": {Description: "finds things", Instructions: "Be quick.", Model: "compat/small", Tools: []string{"grep"}}}
	r := start(t, cast{"go": {calling("task", args{"prompt": "child", "profile": "scout"})}}.script(), profile("build", own), func(r *rig) {
		r.agent.Switch = func(s transcript.Setting) (*harness.Agent, error) { return r.agentFor(s), nil }
	})
	r.run("go")
	child := r.requestOf("child")
	r.equal([]any{child.Model, child.Tools}, []any{"small", []string{"grep"}})
	r.contains(child.Messages[0].Text, "Be quick.")
	r.contains(string(r.requestOf("go").Body), "scout (finds things)")
}
