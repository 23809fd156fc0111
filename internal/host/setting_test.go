package host_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/model/chat"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// agentFor is the rig's agent with the setting's model, on the same server.
func (r *rig) agentFor(s transcript.Setting) *harness.Agent {
	agent := *r.agent
	if _, id, chosen := strings.Cut(s.Model, "/"); chosen {
		agent.Name = s.Model
		agent.Model = chat.New(config.Endpoint{Name: s.Model, ID: id, BaseURL: r.server.URL, StreamTimeout: patience})
	}
	return &agent
}

func TestAChosenModelLastsUntilAFlagBeatsIt(t *testing.T) {
	r := start(t, cast{}.script(), func(r *rig) {
		r.options.Workspace.Setting.Model = "compat/flag"
		r.options.Workspace.Agent = func(s transcript.Setting) (*harness.Agent, error) {
			if s.Model == "bad" {
				return nil, errors.New("no such model")
			}
			return r.agentFor(s), nil
		}
	})
	uses := func(model string) {
		r.Helper()
		r.run("go")
		r.equal(r.lastRequest().Model, model)
	}
	uses("flag")
	r.must(r.do(session.Choose{Setting: transcript.Setting{Model: "compat/chosen"}}))
	r.must(r.do(session.Choose{Setting: transcript.Setting{Effort: "low"}}))
	r.refused(r.do(session.Choose{Setting: transcript.Setting{Model: "bad"}}), session.BadRequest)
	uses("chosen")
	r.restart()
	uses("flag")
	r.options.Workspace.Setting.Model = ""
	r.restart()
	uses("chosen")
}

func TestWhoeverSeesAChoicesRecordReadsThatChoice(t *testing.T) {
	r := start(t, cast{}.script(), func(r *rig) {
		r.options.Workspace.Agent = func(s transcript.Setting) (*harness.Agent, error) { return r.agentFor(s), nil }
	})
	for i := range 100 {
		chosen := make(chan error, 1)
		go func() { chosen <- r.do(session.Choose{Setting: transcript.Setting{Model: fmt.Sprint("compat/", i)}}) }()
		recorded := next[transcript.Setting](r)
		agent, err := session.Call(r.ctx, r.unopened(), session.ReadAgent{})
		r.must(err)
		r.equal(agent.Setting.Model, recorded.Model)
		r.must(<-chosen)
	}
}

func TestAResultHasTokensCostAndContext(t *testing.T) {
	step := modeltest.Step{Text: "hi", Usage: &modeltest.Usage{Input: 1000, Cached: 400, Output: 200}}
	r := start(t, modeltest.Then(step).Then(step), func(r *rig) { r.agent.Price = config.Price{Input: 3, Output: 15, CacheRead: 0.3} })
	r.run("one")
	r.restart()
	result := r.run("two")
	microDollars := func(u transcript.Usage) float64 { return math.Round(u.Cost * 1e6) }
	r.equal(microDollars(result.Usage), 600*3+400*0.3+200*15)
	r.equal(microDollars(result.SessionUsage), 2*microDollars(result.Usage))
	r.equal(result.Context, transcript.Context{Tokens: 1200, Window: 100_000})
	r.equal([]any{r.fold().Usage, r.fold().Context}, []any{result.SessionUsage, result.Context})
}

func TestTheReviewerCanNeitherWriteNorSend(t *testing.T) {
	r := start(t, cast{"go": {calling(
		"write", args{"path": "new.txt", "content": "x"}, "edit", args{"path": "old.txt", "old_string": "a", "new_string": "b"},
		"shell", args{"command": "touch new.txt"}, "channel_send", web("look", "plot.png"), "read", args{"path": "old.txt"},
	)}}.script(), yes, profile("reviewer", nil))
	r.write("old.txt", []byte("a"))
	r.run("go")
	r.shows("user: go", "tool: error", "tool: error", "tool: error", "tool: error", "tool: ok", "assistant: go is done")
	r.equal(r.exists("new.txt"), false)
	none[transcript.Delivery](r)
	r.equal(r.lastRequest().Tools, []string{"read", "grep", "glob", "ask_user", "todo", "task"})
}

func TestTheGuestProfileIsToldNothingOfTheWorkspace(t *testing.T) {
	r := start(t, cast{}.script(), profile("guest", nil))
	r.write("AGENTS.md", []byte("house rules"))
	r.write(".agents/skills/deploy/SKILL.md", []byte("---\ndescription: how we deploy\n---\nsteps"))
	r.run("go")
	r.equal(r.lastRequest().Tools, []string{"ask_user"})
	r.lacks(string(r.lastRequest().Body), "house rules", "deploy", r.agent.Workspace)
}

func TestAFoldersInstructionsComeOnceWithTheFirstResultFromIt(t *testing.T) {
	read := func(path string) modeltest.Step { return calling("read", args{"path": path}) }
	r := start(t, modeltest.Then(read("top.txt")).Then(calling("read", args{"path": "web/a.js"}, "read", args{"path": "web/b.js"})).Says("ok").
		Then(read("web/a.js")).Says("ok").Says("summary").Then(read("web/a.js")).Says("ok"))
	for _, name := range []string{"top.txt", "web/a.js", "web/b.js"} {
		r.write(name, []byte("text"))
	}
	r.write("web/CLAUDE.md", []byte("No semicolons."))
	times := func() int { return strings.Count(string(r.lastRequest().Body), "No semicolons.") }
	r.run("one")
	r.lacks(string(r.server.Requests()[1].Body), "No semicolons.")
	r.run("two")
	r.equal(times(), 1)
	r.must(r.do(session.Compact{}))
	r.run("three")
	r.equal(times(), 1)
}

func TestAKeyThatComesLaterOrInLongOutputIsConcealedToo(t *testing.T) {
	const key = "sk-no-key-required"
	r := start(t, modeltest.Calls("write", args{"path": "k", "content": key}).
		Calls("shell", args{"command": "seq 30000; head -c 9 k; sleep 0.05; tail -c +10 k; cat k; seq 30000"}).Says("ok"), yes)
	r.options.Workspace.Store.Conceal([]string{key})
	r.run("go")
	r.holds("k", key) // a call runs as the model wrote it
	r.lacks(string(r.lastRequest().Body), key)
	saved, err := os.ReadFile(regexp.MustCompile(`/\S+\.txt`).FindString(r.lastRequest().Last().Text))
	r.must(err)
	r.contains(string(saved), "\n30000\n"+strings.Repeat("*", 2*len(key))+"1\n2\n")
}

func TestAKeyNeverReachesTheJournalOrTheModel(t *testing.T) {
	const key = "sk-live-0123456789abcdef"
	r := start(t, modeltest.Calls("shell", args{"command": "cat settings"}).
		Calls("edit", args{"path": "settings", "old_string": "debug=0", "new_string": "debug=1"}).
		Calls("write", args{"path": "settings", "content": "key=" + store.Concealed}).Says("ok"),
		yes, func(r *rig) { r.options.Workspace.Store.Conceal([]string{key, "ollama"}) })
	r.write("settings", []byte("key="+key+"\ndebug=0\n"))
	r.run("ollama takes " + key)
	r.saveDraft("again " + key)
	r.restart()

	r.shows("user: ollama takes [key removed]", "tool: ok", "tool: ok", "tool: error", "assistant: ok", "notice: 1 file changed")
	snapshot, err := session.Call(r.ctx, r.unopened(), session.Snapshot{})
	r.must(err)
	defer snapshot.Close()
	journal, err := io.ReadAll(snapshot)
	r.must(err)
	r.contains(string(journal), "debug=1")
	r.lacks(string(journal)+r.session.Info().Title+string(r.lastRequest().Body), key)
}
