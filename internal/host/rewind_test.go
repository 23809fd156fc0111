package host_test

import (
	"os"
	"strings"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

// writer takes "read PATH", "write PATH CONTENT" and "send" as prompts, and summarises when asked to.
var writer = modeltest.Answers(func(req modeltest.Request) modeltest.Step {
	last := req.Last()
	words := strings.Fields(last.Text[strings.LastIndexByte(last.Text, '\n')+1:])
	switch {
	case len(req.Tools) == 0:
		return modeltest.Step{Text: "the summary"}
	case last.Role == "user" && words[0] == "read":
		return calling("read", args{"path": words[1]})
	case last.Role == "user" && words[0] == "write":
		return calling("write", args{"path": words[1], "content": words[2]})
	case last.Role == "user" && words[0] == "send":
		return calling("channel_send", web("look", "plot.png"))
	}
	return modeltest.Step{Text: "ok"}
})

// rewind goes back to the conversation's nth prompt, from 0.
func (r *rig) rewind(nth int, request session.Rewind) (string, error) {
	r.Helper()
	prompts, err := session.Call(r.ctx, r.session, session.ReadPrompts{})
	r.must(err)
	request.To = prompts[nth].Seq
	return session.Call(r.ctx, r.session, request)
}

func (r *rig) rewinds(nth int, request session.Rewind) {
	r.Helper()
	_, err := r.rewind(nth, request)
	r.must(err)
	span, err := session.Call(r.ctx, r.unopened(), session.ReadSpan{Before: session.End, Entries: 1000})
	r.must(err)
	r.equal(span.Fold().Entries, r.fold().Entries)
}

func (r *rig) holds(name, want string) {
	r.Helper()
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	r.equal(string(data), want)
}

var (
	conversation = session.Rewind{Conversation: true}
	files        = session.Rewind{Files: true}
	both         = session.Rewind{Conversation: true, Files: true}
)

func TestARewindTakesBackTheConversationAndTheFilesButNoDelivery(t *testing.T) {
	t.Run("with checkpoints", func(t *testing.T) { rewindAllButADelivery(start(t, writer, yes)) })
	t.Run("from the tools' records", func(t *testing.T) { rewindAllButADelivery(start(t, writer, yes, withoutCheckpoints)) })
}

func rewindAllButADelivery(r *rig) {
	r.write("run.sh", []byte("original"))
	r.must(os.Chmod(r.path("run.sh"), 0o755))
	for _, prompt := range []string{"read run.sh", "write run.sh one", "write run.sh two", "write new.txt made", "send"} {
		r.run(prompt)
	}
	prompts, _ := session.Call(r.ctx, r.session, session.ReadPrompts{})
	preview, err := session.Call(r.ctx, r.session, session.ReadRevisions{Scope: session.Scope{From: prompts[2].Seq}})
	r.must(err)
	r.equal([]any{len(preview.Files), preview.Files[0].Deleted}, []any{2, true})
	r.contains(preview.Files[1].Diff, "-two", "+one")
	made, err := session.Call(r.ctx, r.session, session.ReadChanges{Scope: session.Scope{From: prompts[2].Seq}})
	r.must(err)
	r.contains(made.Files[1].Diff, "-one", "+two")

	r.rewinds(2, both)
	r.holds("run.sh", "one")
	r.equal(r.exists("new.txt"), false)
	stat, _ := os.Stat(r.path("run.sh"))
	r.equal(stat.Mode().Perm(), os.FileMode(0o755))
	r.shows("user: read run.sh", "tool: ok", "assistant: ok", "user: write run.sh one", "tool: ok", "assistant: ok", "notice: 1 file changed, +1 -1", "delivery: look", "notice: Rewound the conversation, and restored 2 files")

	r.restart()
	r.run("next")
	r.lacks(string(r.lastRequest().Body), "run.sh two", "new.txt")
	r.rewinds(0, both)
	r.holds("run.sh", "original")
}

func TestEitherHalfCanBeRewoundAlone(t *testing.T) {
	r := start(t, writer, yes)
	r.run("write a one")
	r.run("write a two")
	r.run("write a three")
	r.rewinds(2, conversation)
	r.holds("a", "three")
	r.rewinds(1, files)
	r.holds("a", "one")
	r.run("next")
	r.contains(string(r.lastRequest().Body), "write a two", "undone changes to a")
	r.lacks(string(r.lastRequest().Body), "three")
}

func TestARewindStopsAtAFileThatTheUserHasChanged(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"since":         func(r *rig) { r.write("a", []byte("mine")) },
		"between edits": func(r *rig) { r.write("a", []byte("mine")); r.run("write a again") },
		"into a link":   func(r *rig) { r.must(os.Remove(r.path("a"))); r.must(os.Symlink("plot.png", r.path("a"))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, writer, yes)
			r.run("write a one")
			r.run("write b one")
			change(r)
			before, _ := os.ReadFile(r.path("a"))

			_, err := r.rewind(0, both)
			r.contains(err.Error(), "nothing was rewound, as a cannot be restored")
			r.holds("b", "one")
			none[transcript.Rewind](r)

			r.rewinds(0, session.Rewind{Files: true, Spare: []string{"a"}})
			r.holds("a", string(before))
			r.equal(r.exists("b"), false)
		})
	}
}

func TestARewindPastACompactionBringsBackWhatItSummarised(t *testing.T) {
	r := start(t, writer, yes)
	r.run("first")
	r.must(r.do(session.Compact{}))
	r.run("second")
	r.run("send")
	r.must(r.do(session.Compact{}))
	r.run("fourth")

	r.rewinds(2, conversation)
	r.shows("summary: the summary", "user: second", "assistant: ok", "delivery: look", "notice: Rewound the conversation")
	r.run("fifth")
	r.contains(string(r.lastRequest().Body), "the summary", "second")
	r.rewinds(0, conversation)
	r.run("sixth")
	r.equal([]any{len(r.lastRequest().Messages), promptOf(r.lastRequest())}, []any{2, "sixth"})
}

func TestARewindReturnsThePromptWithItsFiles(t *testing.T) {
	r := start(t, modeltest.Says("ok").Hangs("hm"))
	r.submit(session.Submit{Text: "what is this?", Files: pictureFile(4)})
	r.ends(transcript.Completed)
	r.say("busy")
	r.streams("hm")
	_, err := r.rewind(0, conversation)
	r.refused(err, session.Conflict)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)

	text, err := r.rewind(0, conversation)
	r.must(err)
	r.equal(text, "what is this?")
	r.must(r.do(session.Detach{FileID: r.fold().Attached[0].ID}))
	r.equal(r.asset(all[transcript.User](r)[0].Files[0]), picture(4, 4))
}

func TestARewoundMessageDoesNotComeBackAsAShellCommand(t *testing.T) {
	r := start(t, modeltest.Says("ok"))
	r.must(session.Do(r.ctx, r.session, session.Submit{Text: "!important", Source: transcript.FromScript}))
	r.ends(transcript.Completed)
	text, err := r.rewind(0, conversation)
	r.equal([]any{text, err}, []any{" !important", nil})
}
