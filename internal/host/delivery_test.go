package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agent/internal/channel"
	"agent/internal/model"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func TestAReplyIsNeverADelivery(t *testing.T) {
	r := start(t, modeltest.Says("Here is plot.png."))
	r.equal(r.run("show me").Deliveries, []string{})
	r.shows("user: show me", "assistant: Here is plot.png.")
}

func TestADeliveryReachesTheModelOnlyAsItsReceipt(t *testing.T) {
	r := start(t, sends(web("the caption", "plot.png")).Says("Sent.").Says("Yes."), yes)
	result := r.run("show me")
	delivery := only[transcript.Delivery](r)
	r.equal(result.Deliveries, []string{delivery.ID})
	r.run("again")

	var roles []string
	for _, m := range r.lastRequest().Messages {
		roles = append(roles, m.Role)
		r.lacks(m.Text, "the caption")
		r.equal(len(m.Images), 0)
	}
	r.equal(roles, []string{"system", "user", "assistant", "tool", "assistant", "user"})
	r.contains(r.lastRequest().Messages[3].Text, delivery.ID, "delivered")
	journal, err := json.Marshal(r.events())
	r.must(err)
	r.lacks(string(journal), "iVBORw0KGgo", "IHDR") // a PNG's start, in base64 and as it is
}

func TestAScriptsDeliveryStartsNoRunAndNeverReachesTheModel(t *testing.T) {
	r := start(t, modeltest.Says("One.").Says("Two."))
	r.run("first")
	e, err := session.Call(r.ctx, r.unopened(), session.Deliver{Text: "from cron", Files: pictureFile(4)})
	r.must(err)
	delivery := e.Body.(transcript.Delivery)
	r.equal(delivery.Origin, transcript.Origin{Kind: transcript.ByScript, Session: r.id})
	r.equal(delivery.Anchor, transcript.Anchor{Seq: e.Seq - 1})
	r.run("second")
	r.lacks(string(r.lastRequest().Body), "from cron", "a.png", delivery.ID)
	r.shows("user: first", "assistant: One.", "delivery: from cron", "user: second", "assistant: Two.")
}

func TestAScriptsDeliveryDuringACallIsNotThatRuns(t *testing.T) {
	r := start(t, sends(web("model")).Says("Sent."))
	r.say("go")
	approval := next[transcript.Approval](r)
	_, err := session.Call(r.ctx, r.unopened(), session.Deliver{Text: "script"})
	r.must(err)
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
	r.equal(r.ends(transcript.Completed).Deliveries, []string{all[transcript.Delivery](r)[1].ID})
	r.shows("user: go", "tool: ok", "delivery: model", "delivery: script", "assistant: Sent.")
}

func TestTerminalTextAppearsOnceAndSurvivesReopening(t *testing.T) {
	r := start(t, sends(tui("a note")).Says("Sent."))
	r.say("tell me")
	r.equal(r.answer(transcript.AllowOnce).Text, "a note")
	r.ends(transcript.Completed)
	want := []string{"user: tell me", "tool: ok", "delivery: a note", "assistant: Sent."}
	r.shows(want...)
	r.restart()
	r.shows(want...)
	r.equal(only[transcript.Delivery](r).Channel, transcript.TerminalChannel)
}

func TestABadSendIsRefusedWholeBeforeAnyoneIsAsked(t *testing.T) {
	with := func(request args, key, value string) args {
		request[key] = value
		return request
	}
	link := func(target, name string) func(*rig) {
		return func(r *rig) {
			if err := os.Symlink(target, r.path(name)); err != nil {
				r.Skip("no symbolic links here:", err)
			}
		}
	}
	padded := func(size int) func(*rig) {
		return func(r *rig) {
			r.write("big.png", picture(8, 8))
			r.must(os.Truncate(r.path("big.png"), int64(size)))
		}
	}
	outside := filepath.Join(t.TempDir(), "outside.png")
	if err := os.WriteFile(outside, picture(8, 8), 0o644); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		request args
		says    string
		prepare func(*rig)
	}{
		"a file for the terminal": {tui("text", "plot.png"), transcript.WebChannel, nil},
		"another destination":     {with(web("text"), "destination", "other"), "only to this session", nil},
		"a thread on the web":     {with(web("text"), "thread_id", "1"), "thread_id", nil},
		"a reply on the web":      {with(web("text"), "reply_to", "1"), "reply_to", nil},
		"a thread in a terminal":  {with(tui("text"), "thread_id", "1"), "thread_id", nil},
		"a reply in a terminal":   {with(tui("text"), "reply_to", "1"), "reply_to", nil},
		"an origin of its own":    {with(web("text"), "origin", "script"), "invalid arguments", nil},
		"an unknown channel":      {args{"channel": "slack", "text": "text"}, transcript.WebChannel, nil},
		"nothing":                 {web(" "), "nothing to send", nil},
		"an absolute path":        {web("text", outside), "not a path inside", nil},
		"an escaping path":        {web("text", "sub/../../plot.png"), "not a path inside", nil},
		"a link inside":           {web("text", "link.png"), "symbolic link", link("plot.png", "link.png")},
		"a link out":              {web("text", "link.png"), "symbolic link", link(outside, "link.png")},
		"a linked folder":         {web("text", "dir/outside.png"), "symbolic link", link(filepath.Dir(outside), "dir")},
		"a folder":                {web("text", "."), "not a regular file", nil},
		"one missing file of two": {web("text", "plot.png", "gone.png"), "gone.png does not exist", nil},
		"four files":              {web("text", "plot.png", "plot.png", "plot.png", "plot.png"), "at most 3", nil},
		"an oversized file":       {web("text", "big.png"), "20 MiB", padded(20<<20 + 1)},
		"too much in all":         {web("text", "big.png", "big.png"), "30 MiB", padded(15<<20 + 1)},
		"an SVG named as a PNG": {web("text", "a.png"), "SVG", func(r *rig) {
			r.write("a.png", []byte(`<svg xmlns="http://www.w3.org/2000/svg"></svg>`))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, sends(c.request).Says("Sorry."))
			if c.prepare != nil {
				c.prepare(r)
			}
			r.run("send")
			r.contains(r.lastRequest().Last().Text, c.says)
			none[transcript.Approval](r)
			r.shows("user: send", "tool: error", "assistant: Sorry.")
		})
	}
}

func TestTheTerminalChannelIsListedOnlyUnderATerminal(t *testing.T) {
	script := modeltest.Calls("channel_list", nil).And("channel_send", tui("note")).Says("Done.")
	listed := func(r *rig) (names []string) {
		r.run("list")
		var catalogue struct {
			Destination string
			Channels    []channel.Listing
		}
		r.must(json.Unmarshal([]byte(all[transcript.ToolResult](r)[0].Text), &catalogue))
		r.equal(catalogue.Destination, r.id)
		r.equal(*catalogue.Channels[0].Content.Send.MaxTotalBytes, int64(30<<20))
		for _, listing := range catalogue.Channels {
			names = append(names, listing.Name)
			r.equal(listing.Content.Receive.Via, "host")
			r.equal(slices.Contains(listing.Capabilities, "receive"), false)
		}
		return names
	}
	t.Run("terminal", func(t *testing.T) {
		r := start(t, script, yes)
		r.equal(listed(r), []string{transcript.WebChannel, transcript.TerminalChannel})
		only[transcript.Delivery](r)
	})
	t.Run("headless", func(t *testing.T) {
		r := start(t, script, yes, headless)
		r.equal(listed(r), []string{transcript.WebChannel})
		none[transcript.Delivery](r)
	})
}

func TestDenialLeavesNoDelivery(t *testing.T) {
	r := start(t, sends(web("text", "plot.png")).Says("Fine."))
	r.say("send")
	approval := r.answer(transcript.Deny)
	r.refused(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}), session.Conflict)
	r.ends(transcript.Completed)
	r.shows("user: send", "tool: denied", "assistant: Fine.")
}

func TestASendThatNobodyCanApproveIsBlocked(t *testing.T) {
	r := start(t, sends(web("text")).Says("Fine."), headless)
	r.say("send")
	r.ends(transcript.Blocked)
	r.contains(r.lastRequest().Last().Text, "channel_send(builtin.web)")
	none[transcript.Delivery](r)
}

func TestAFileThatMayNotBeReadIsNeitherSentNorDescribed(t *testing.T) {
	script := sends(web("", "private/a.png")).And("channel_send", web("", "./private/notes.txt")).
		And("channel_send", web("", "x/../private/gone.png")).Says("Fine.")
	r := start(t, script, yes, denies("read(private/**)"))
	r.write("private/a.png", picture(8, 8))
	r.write("private/notes.txt", []byte("notes"))
	r.run("send")
	r.shows("user: send", "tool: denied", "tool: denied", "tool: denied", "assistant: Fine.")
	for _, result := range all[transcript.ToolResult](r) {
		r.equal(result.Text, "denied by the user's rule read(private/**)")
	}
}

func TestAnotherSessionBecomingCurrentCannotRedirectASend(t *testing.T) {
	r := start(t, sends(web("text", "plot.png")).Says("Sent."))
	r.say("send")
	approval := next[transcript.Approval](r)
	other, err := r.host.Open(r.ctx, session.Open{})
	r.must(err)
	r.must(r.session.Release())
	r.refused(session.Do(r.ctx, other, session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}), session.Conflict)
	r.must(session.Do(r.ctx, r.unopened(), session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
	r.ends(transcript.Completed)
	delivery := only[transcript.Delivery](r)
	r.equal(delivery.Origin.Session, r.id)
	r.equal(other.Info().LastSeq, uint64(0))
	_, err = session.Call(r.ctx, r.host.Session(other.ID()), session.ReadAsset{FileID: delivery.Files[0].ID})
	r.refused(err, session.NotFound)
}

func TestTrashDuringTheApprovalLeavesNoDelivery(t *testing.T) {
	r := start(t, sends(web("text", "plot.png")))
	r.say("send")
	approval := next[transcript.Approval](r)
	r.must(session.Do(r.ctx, r.unopened(), session.Update{Trashed: new(true)}))
	_ = r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}) // it races the interruption, and either may win
	r.ends(transcript.Interrupted)
	none[transcript.Delivery](r)
}

func TestTheBytesShownForApprovalAreTheBytesStored(t *testing.T) {
	r := start(t, sends(web("", "plot.png")).Says("Sent."))
	r.say("send")
	approval := next[transcript.Approval](r)
	r.write("plot.png", picture(99, 99))
	r.must(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}))
	r.ends(transcript.Completed)
	shown := picture(8, 8)
	r.equal(approval.Files, []transcript.File{{Name: "plot.png", MediaType: "image/png", Size: int64(len(shown)), SHA256: store.Digest(shown)}})
	r.equal(r.asset(only[transcript.Delivery](r).Files[0]), shown)
}

func TestTwoEqualSendsAreTwoDeliveries(t *testing.T) {
	r := start(t, sends(web("same", "plot.png")).Calls("channel_send", web("same", "plot.png")).Says("Sent."))
	r.say("send")
	r.answer(transcript.AllowOnce)
	r.answer(transcript.AllowOnce)
	ids := r.ends(transcript.Completed).Deliveries
	r.equal(len(slices.Compact(ids)), 2)
	r.shows("user: send", "tool: ok", "delivery: same", "tool: ok", "delivery: same", "assistant: Sent.")
}

// renamer gives every call one ID, as careless servers do.
type renamer struct {
	model.Model
	id string
}

func (m renamer) Stream(ctx context.Context, req model.Request, onDelta func(transcript.Delta)) (model.Reply, error) {
	reply, err := m.Model.Stream(ctx, req, onDelta)
	for i := range reply.Calls {
		reply.Calls[i].ID = m.id
	}
	return reply, err
}

func TestADeliveryIsAnchoredToItsCallWhateverTheCallsID(t *testing.T) {
	for name, id := range map[string]string{"repeated": "call_0", "missing": "", "like one of ours": "c00000201"} {
		t.Run(name, func(t *testing.T) {
			script := sends(web("a")).And("channel_list", nil).And("channel_send", web("b")).Calls("channel_send", web("c")).Says("Sent.")
			r := start(t, script, yes, func(r *rig) { r.agent.Model = renamer{r.agent.Model, id} })
			result := r.run("send")
			var replies []uint64
			for _, e := range r.events() {
				if _, ok := e.Body.(transcript.Assistant); ok {
					replies = append(replies, e.Seq)
				}
			}
			var anchors []transcript.Anchor
			for _, d := range all[transcript.Delivery](r) {
				anchors = append(anchors, d.Anchor)
				r.equal(d.Origin, transcript.Origin{Kind: transcript.ByModel, Session: r.id, Run: result.MessageID, Call: id})
			}
			r.equal(anchors, []transcript.Anchor{{Seq: replies[0]}, {Seq: replies[0], Position: 2}, {Seq: replies[1]}})
			r.shows("user: send", "tool: ok", "delivery: a", "tool: ok", "tool: ok", "delivery: b", "tool: ok", "delivery: c", "assistant: Sent.")
		})
	}
}

func TestInterruptingBeforeTheCommitLeavesNoDelivery(t *testing.T) {
	r := start(t, sends(web("text", "plot.png")).Says("Fine."))
	r.say("send")
	approval := next[transcript.Approval](r)
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.refused(r.do(session.Decide{ApprovalID: approval.ID, Choice: transcript.AllowOnce}), session.Conflict)
	r.equal(r.fold().Approval == nil, true)
	r.run("never mind")
	r.shows("user: send", "tool: interrupted", "notice: Interrupted", "user: never mind", "assistant: Fine.")
}

func TestInterruptingAfterTheCommitKeepsTheDeliveryAndItsReceipt(t *testing.T) {
	r := start(t, sends(web("text", "plot.png")).Hangs(""), yes)
	r.say("send")
	delivery := next[transcript.Delivery](r)
	r.must(r.do(session.Stop{}))
	r.equal(r.ends(transcript.Interrupted).Deliveries, []string{delivery.ID})
	r.contains(only[transcript.ToolResult](r).Text, delivery.ID)
	r.shows("user: send", "tool: ok", "delivery: text", "notice: Interrupted")
}

func TestADeliveryOutlivesItsFileAndTheProcess(t *testing.T) {
	r := start(t, sends(web("", "plot.png")).Says("Sent."), yes)
	r.run("send")
	r.must(os.Remove(r.path("plot.png")))
	r.restart()
	r.equal(r.asset(only[transcript.Delivery](r).Files[0]), picture(8, 8))
}

func TestEverySampleIsDeliveredOrItsConversionIsNamed(t *testing.T) {
	samples, err := filepath.Glob("../media/testdata/*.*")
	if err != nil || len(samples) < 20 {
		t.Fatal(samples, err)
	}
	samples = slices.DeleteFunc(samples, func(path string) bool { return filepath.Ext(path) == ".sh" })
	name := func(i int) string { return fmt.Sprintf("снимок 画 %d.TXT", i) }
	script := modeltest.Says("All of them:")
	for i := range samples {
		script = script.And("channel_send", web("", "out/"+name(i)))
	}
	r := start(t, script.Says("Sent."), yes)
	contents := make([][]byte, len(samples))
	for i, sample := range samples {
		contents[i], err = os.ReadFile(sample)
		r.must(err)
		r.write("out/"+name(i), contents[i])
	}
	r.run("send")
	deliveries := all[transcript.Delivery](r)
	for i, result := range all[transcript.ToolResult](r) {
		r.Log(samples[i], result.Text)
		if slices.Contains([]string{".bmp", ".flac"}, filepath.Ext(samples[i])) {
			r.contains(result.Text, "convert it to")
			continue
		}
		r.equal(result.State, transcript.CallOK)
		r.equal(deliveries[0].Files[0].Name, name(i))
		r.equal(r.asset(deliveries[0].Files[0]), contents[i])
		deliveries = deliveries[1:]
	}
}

func TestAScriptsDeliveryThatHoldsAKeyCanBeRetried(t *testing.T) {
	r := start(t, modeltest.Script{})
	r.options.Workspace.Store.Conceal([]string{"dummy-key-of-some-length"})
	for range 2 {
		_, err := session.Call(r.ctx, r.unopened(), session.Deliver{Text: "Used dummy-key-of-some-length", Key: "nightly"})
		r.must(err)
	}
	r.equal(only[transcript.Delivery](r).Text, "Used [key removed]")
}
