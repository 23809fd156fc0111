package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func TestTrashRevokesAssetsRestoreReinstatesThemAndPurgeRemovesThem(t *testing.T) {
	r := start(t, sends(web("", "plot.png")).Says("Sent."), yes)
	r.run("send")
	file := only[transcript.Delivery](r).Files[0]
	path, err := r.options.Workspace.Store.Path(r.id)
	r.must(err)
	r.refused(session.Do(r.ctx, r.unopened(), session.Purge{}), session.Conflict)
	r.must(r.session.Release())
	unreachable := func() {
		r.Helper()
		_, err := session.Call(r.ctx, r.unopened(), session.ReadAsset{FileID: file.ID})
		r.refused(err, session.NotFound)
		_, err = session.Call(r.ctx, r.unopened(), session.ReadDeliveries{})
		r.refused(err, session.NotFound)
		_, err = session.Call(r.ctx, r.unopened(), session.Deliver{Text: "late"})
		r.refused(err, session.NotFound)
		_, err = r.host.Open(r.ctx, session.Open{ID: r.id})
		r.refused(err, session.NotFound)
		_, found, err := r.host.Latest()
		r.must(err)
		r.equal(found, false)
	}

	r.must(session.Do(r.ctx, r.unopened(), session.Update{Trashed: new(true)}))
	unreachable()
	r.must(session.Do(r.ctx, r.unopened(), session.Update{Trashed: new(false)}))
	r.equal(r.asset(file), picture(8, 8))
	r.must(session.Do(r.ctx, r.unopened(), session.Purge{}))
	unreachable()
	left, err := os.ReadDir(filepath.Dir(path))
	r.must(err)
	r.equal(len(left), 0)
}

func TestTheEarlierContentOfAnEditedFileIsNoAsset(t *testing.T) {
	r := start(t, modeltest.Calls("read", args{"path": "a.txt"}).Calls("write", args{"path": "a.txt", "content": "new"}).Says("Done."), yes)
	r.write("a.txt", []byte("old"))
	r.run("write")
	before := all[transcript.ToolStart](r)[1].Edit.Before
	r.equal(before.SHA256, store.Digest([]byte("old")))
	_, err := session.Call(r.ctx, r.unopened(), session.ReadAsset{FileID: before.ID})
	r.refused(err, session.NotFound)
}

func TestASessionLeftEmptyIsDeleted(t *testing.T) {
	r := start(t, modeltest.Script{})
	r.saveDraft("a thought")
	r.restart()
	r.equal(r.draft(r.session), "a thought")
	r.saveDraft("")
	r.must(r.session.Release())
	_, err := r.options.Workspace.Store.Path(r.id)
	r.refused(err, session.NotFound)
}

func TestAReleasedSessionCannotDisturbItsSuccessor(t *testing.T) {
	r := start(t, modeltest.Says("One.").Says("Two."))
	r.run("first")
	released := r.session
	r.must(released.Release())
	var err error
	r.session, err = r.host.Open(r.ctx, session.Open{ID: r.id})
	r.must(err)
	r.must(released.Release())
	r.equal(session.Do(r.ctx, released, session.Say{Text: "stray"}) != nil, true)
	info, err := r.options.Workspace.Store.Info(r.id)
	r.must(err)
	r.equal(session.Kind(info.Owner.Kind), session.Terminal)
	r.equal(r.run("second").Text, "Two.")
}

func TestATerminalThatOpensABrowsersRunBecomesItsOwner(t *testing.T) {
	r := start(t, modeltest.Hangs("Working"))
	info, err := r.host.Add()
	r.must(err)
	_, err = session.Call(r.ctx, r.host.Session(info.ID), session.Submit{Text: "go", Source: transcript.FromBrowser})
	r.must(err)
	opened, err := r.host.Open(r.ctx, session.Open{ID: info.ID})
	r.must(err)
	r.equal(opened.Info().Owner, session.Terminal)
}

func TestAForkHasTheConversationAndMediaButNotTheQueueOrDraft(t *testing.T) {
	r := start(t, sends(web("plot", "plot.png")).Hangs("Sen"), yes)
	r.say("send")
	r.streams("Sen")
	r.say("queued")
	r.saveDraft("draft")
	fork, err := r.fork()
	r.must(err)
	r.equal(len(r.fold().Queue), 1)
	r.equal(r.draft(r.session), "draft")

	r.id = fork.ID()
	r.equal(len(r.fold().Queue), 0)
	r.equal(r.draft(fork), "")
	r.equal(fork.Info().Title, "send (fork)")
	r.equal(r.asset(only[transcript.Delivery](r).Files[0]), picture(8, 8))
}

func TestAfterACrashThePartialReplyQueueAndDraftAreThere(t *testing.T) {
	r := start(t, modeltest.Hangs("Half a").Says("Second."))
	r.say("first")
	r.streams("Half a")
	r.say("second")
	r.saveDraft("third")
	r.crash()
	r.ends(transcript.Interrupted)
	r.shows("user: first", "assistant: Half a", "notice: Interrupted: the agent stopped before the run ended")
	fold := r.fold()
	r.equal([]any{fold.Entries[1].Interrupted, fold.Running, len(fold.Queue), r.draft(r.session)}, []any{true, false, 1, "third"})
	r.must(r.do(session.Resume{}))
	r.equal(r.ends(transcript.Completed).Text, "Second.")
}

func TestACallThatACrashCutShortIsNotRunAgain(t *testing.T) {
	r := start(t, modeltest.Calls("shell", args{"command": "sleep 300"}).And("write", args{"path": "b", "content": "b"}).Says("Fine."), yes)
	r.say("go")
	next[transcript.ToolStart](r)
	r.crash()
	r.ends(transcript.Interrupted)
	r.run("go on")
	messages := r.lastRequest().Messages
	r.equal([]string{messages[3].Text, messages[4].Text}, []string{"interrupted, outcome unknown", "interrupted before it started"})
	only[transcript.ToolStart](r)
}

func TestADamagedSessionIsNamedAndCanBePurged(t *testing.T) {
	r := start(t, modeltest.Says("One."))
	r.run("first")
	r.must(r.session.Release())
	path, err := r.options.Workspace.Store.Path(r.id)
	r.must(err)
	r.must(os.Truncate(path, 9000))
	_, err = r.host.Open(r.ctx, session.Open{ID: r.id})
	damaged, ok := errors.AsType[*store.DamagedError](err)
	r.equal(ok && damaged.Path == path, true)
	r.must(session.Do(r.ctx, r.unopened(), session.Purge{}))
	r.refused(session.Do(r.ctx, r.unopened(), session.CheckVisible{}), session.NotFound)
}
