package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/media"
	"agent/internal/model/modeltest"
	"agent/internal/session"
	"agent/internal/transcript"
)

// chatRoom is a connector that tells the test whatever it is given.
type chatRoom struct {
	name string
	got  chan string
	fail error
}

func (c *chatRoom) Listing() channel.Listing {
	schema := json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`)
	return channel.Listing{Name: c.name, Capabilities: []string{"send_text"}, Actions: []channel.Action{{Name: "pin", Schema: schema}}}
}

func (c *chatRoom) Check(channel.Request) error { return nil }

func (c *chatRoom) Send(_ context.Context, req channel.Request, _ []media.File) error {
	c.got <- req.Destination + ": " + req.Text
	return c.fail
}

func (c *chatRoom) Act(_ context.Context, conversation, action string, arguments json.RawMessage) (string, error) {
	c.got <- conversation + ": " + action + string(arguments)
	return "pinned", c.fail
}

func (c *chatRoom) Ask(_ context.Context, _ string, q transcript.Question) error {
	c.got <- q.Recipient + "? " + q.Question
	return c.fail
}

func (c *chatRoom) RequestApproval(_ context.Context, conversation string, request transcript.Approval) {
	c.got <- conversation + "! " + request.Tool
}

func (c *chatRoom) gets(r *rig, want ...string) {
	r.Helper()
	for _, text := range want {
		select {
		case got := <-c.got:
			r.equal(got, text)
		case <-r.ctx.Done():
			r.Fatalf("%s never got %q", c.name, text)
		}
	}
	r.equal(len(c.got), 0)
}

// rooms connects "room" and "other", whose conversations the rig's agent answers.
func rooms() (room, other *chatRoom, connect func(*rig)) {
	room, other = &chatRoom{name: "room", got: make(chan string, 20)}, &chatRoom{name: "other", got: make(chan string, 20)}
	return room, other, func(r *rig) {
		r.options.Workspace.Connectors = func(context.Context) []channel.Connector { return []channel.Connector{room, other} }
		r.options.Workspace.VisitorAgent = func(channel.Address) (*harness.Agent, error) { return r.agent, nil }
	}
}

var ann = channel.Address{Connector: "room", Conversation: "ann"}

// receives has ann say text, and turns the rig to her session.
func (r *rig) receives(id, text string, params map[string]string) string {
	r.Helper()
	messageID, err := r.host.Receive(r.ctx, channel.Incoming{Address: ann, ID: id, Text: text, Params: params})
	r.must(err)
	r.id = r.options.Workspace.Store.ConversationID(ann.Connector, ann.Conversation)
	return messageID
}

func TestOnlyTheFinalTextGoesBackAndOnlyToItsVisitor(t *testing.T) {
	room, other, connect := rooms()
	step := calling("glob", args{"pattern": "*"})
	step.Text = "Let me look."
	r := start(t, modeltest.Then(step).Says("Hello, Ann.").Fails(401, "bad key for account 42"), connect)
	first := r.receives("1", "hi", map[string]string{"topic": "a-secret-param"})
	r.ends(transcript.Completed)
	room.gets(r, "ann: Hello, Ann.")
	r.equal(r.receives("1", "hi again", nil), first)
	r.lacks(string(r.lastRequest().Body), "a-secret-param", "builtin.web")

	r.receives("2", "more", nil)
	r.ends(transcript.Failed)
	room.gets(r, "ann: Sorry, something went wrong on our side. Please try again later.")
	other.gets(r)
	_, found, err := r.host.Latest()
	r.equal([]any{found, err}, []any{false, nil})
}

func TestAVisitorsSessionReachesItsOwnConversationAlone(t *testing.T) {
	room, other, connect := rooms()
	r := start(t, modeltest.Calls("channel_list", nil).
		And("channel_send", web("a")).And("channel_send", args{"channel": "other", "text": "b"}).
		And("channel_send", args{"channel": "room", "destination": "bob", "text": "c"}).
		And("ask_user", args{"question": "?", "format": "text", "channel": "builtin.tui"}).
		And("ask_user", args{"question": "?", "format": "text", "recipient": "bob"}).
		And("channel_action", args{"channel": "other", "action": "pin", "arguments": args{"id": 1}}).
		And("channel_send", args{"channel": "room", "text": "d"}).
		And("channel_action", args{"channel": "room", "action": "pin", "arguments": args{"id": 1}}).Says("e"), connect, yes)
	r.receives("", "hi", nil)
	r.ends(transcript.Completed)
	room.gets(r, "ann: d", `ann: pin{"id":1}`, "ann: e")
	other.gets(r)
	catalogue := r.lastRequest().Messages[3].Text
	r.contains(catalogue, `"destination":"ann"`, `"name":"room"`)
	r.lacks(catalogue, "other", "builtin", "content_capabilities")
	r.equal(only[transcript.Delivery](r).Destination, "ann")
}

func TestTheUserOnlyWatchesAVisitorsSession(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Says("One.").Says("Two.").Says("Mine."), connect)
	own := r.id
	r.receives("", "hi", nil)
	r.ends(transcript.Completed)
	watched, err := r.host.Open(r.ctx, session.Open{ID: r.id})
	r.must(err)
	r.refused(session.Do(r.ctx, watched, session.Say{Text: "psst"}), session.Conflict)
	r.refused(session.Do(r.ctx, watched, session.Shell{Command: "true"}), session.Conflict)
	r.must(session.Do(r.ctx, watched, session.SetMode{Mode: session.AcceptingEdits}))
	r.equal(watched.Mode(), session.Asking)
	_, err = session.Call(r.ctx, r.unopened(), session.Submit{Text: "psst", Source: transcript.FromBrowser})
	r.refused(err, session.Conflict)
	_, err = session.Call(r.ctx, r.unopened(), session.Deliver{Text: "psst"})
	r.refused(err, session.Conflict)
	_, err = session.Call(r.ctx, r.host.Session(own), session.Submit{Text: "psst", Source: transcript.FromVisitor})
	r.refused(err, session.Conflict)

	r.receives("", "still there?", nil)
	r.ends(transcript.Completed)
	room.gets(r, "ann: One.", "ann: Two.")
	fork, err := r.fork()
	r.must(err)
	r.session, r.id = fork, fork.ID()
	r.run("a copy is mine")
	room.gets(r)
}

func TestTheUsersSessionSendsActsAndAsksWithApprovalAndOnce(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Calls("channel_send", args{"channel": "room", "text": "where?"}).
		And("channel_action", args{"channel": "room", "action": "pin", "arguments": args{"id": "one"}}).
		And("channel_action", args{"channel": "room", "action": "pin", "arguments": args{"id": 9007199254740993}}).
		And("ask_user", args{"question": "Tea?", "format": "confirm", "channel": "room", "recipient": "ann"}).Says("Done.").
		Calls("channel_send", args{"channel": "room", "destination": "ann", "text": "lost"}).Says("Failed."), connect)
	r.say("go")
	r.equal(r.answer(transcript.AllowOnce).Grants, []string{"channel_action(room:pin)"})
	r.equal(r.answer(transcript.AllowOnce).Title, "Ask ann on room")
	q := next[transcript.Question](r)
	room.gets(r, `: pin{"id":9007199254740993}`, "ann? Tea?")
	r.equal(r.fold().Question, (*transcript.Question)(nil))
	reply := session.Answer{QuestionID: q.ID, Answer: json.RawMessage("true"), Source: transcript.FromVisitor, Channel: "other"}
	r.refused(session.Do(r.ctx, r.unopened(), reply), session.NotFound)
	reply.Channel = "room"
	r.must(session.Do(r.ctx, r.unopened(), reply))
	r.ends(transcript.Completed)
	r.shows("user: go", "tool: error", "tool: error", "tool: ok", "tool: ok", "assistant: Done.")
	r.equal(r.fold().Entries[4].Card.Answer, "Yes")

	room.fail = errors.New("the line is down")
	r.say("again")
	r.answer(transcript.AllowOnce)
	r.ends(transcript.Completed)
	room.gets(r, "ann: lost")
	none[transcript.Delivery](r)
}

func TestAProfileThatCannotSendCannotAskAVisitor(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Calls("ask_user", args{"question": "?", "format": "text", "channel": "room", "recipient": "ann"}).Says("ok"),
		connect, yes, profile("reviewer", map[string]config.Profile{}))
	r.run("go")
	r.contains(r.lastRequest().Last().Text, "only the user of this session")
	room.gets(r)
}

func TestAnApprovalReplyCountsOnlyFromItsConversation(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Calls("shell", args{"command": "touch made"}).Says("Made."), connect)
	r.receives("", "make it", nil)
	id := next[transcript.Approval](r).ID
	room.gets(r, "ann! shell")
	r.refused(r.host.Approve(r.ctx, channel.Address{Connector: "room", Conversation: "bob"}, id, true), session.NotFound)
	r.refused(r.host.Approve(r.ctx, channel.Address{Connector: "other", Conversation: "ann"}, id, true), session.NotFound)
	r.refused(r.host.Approve(r.ctx, ann, "another", true), session.Conflict)
	r.equal(r.exists("made"), false)
	r.must(r.host.Approve(r.ctx, ann, id, true))
	room.gets(r, "ann: Made.")
}

func TestAVisitorsNextMessageResumesWhatARestartPaused(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Hangs("hm").Says("Two.").Says("Three."), connect)
	r.receives("", "one", nil)
	r.streams("hm")
	r.receives("", "two", nil)
	r.restart()
	r.receives("", "three", nil)
	room.gets(r, annIsCutShort, "ann: Two.", "ann: Three.")
}

const annIsCutShort = "ann: Sorry, the reply to your message was interrupted. Please write again if you still need it."

func TestStoppingAVisitorsTurnTellsThemAndRunsTheirNextMessage(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Hangs("hm").Says("Two."), connect)
	r.receives("", "one", nil)
	r.streams("hm")
	r.receives("", "two", nil)
	r.must(session.Do(r.ctx, r.unopened(), session.Stop{}))
	room.gets(r, annIsCutShort, "ann: Two.")
}

func TestTrashingAVisitorsSessionRunsNoneOfItsQueue(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Hangs("hm").Says("Two."), connect)
	r.receives("", "one", nil)
	r.streams("hm")
	r.receives("", "two", nil)
	r.must(session.Do(r.ctx, r.unopened(), session.Update{Trashed: new(true)}))
	room.gets(r, annIsCutShort)
	for len(r.host.Background()) > 0 {
		r.must(r.ctx.Err())
		time.Sleep(time.Millisecond)
	}
	r.host.CatchUp(r.ctx, "room", nil)
	r.equal(len(all[transcript.User](r)), 1)
}

func TestAVisitorIsToldOnceOfATurnThatDiedWithItsProcess(t *testing.T) {
	room, _, connect := rooms()
	r := start(t, modeltest.Hangs("hm"), connect)
	r.receives("", "one", nil)
	r.streams("hm")
	r.crash()
	room.gets(r, annIsCutShort) // from the host that stands for the dead one, as it closes
	r.must(r.session.Release())

	r.host.CatchUp(r.ctx, "other", nil)
	room.gets(r)
	for range 2 {
		r.host.CatchUp(r.ctx, "room", nil)
	}
	room.gets(r, annIsCutShort)
}

func TestACommandAnswersWithTheParamsThatNoRecordHolds(t *testing.T) {
	for script, want := range map[string]string{
		`cat > input; printf '\357\273\277Hello\r\n'`: "ann: Hello",
		`printf 'caf\351'`:                            "ann: caf\uFFFD",
		`cat >&2; exit 3`:                             "ann: Sorry, something went wrong on our side. Please try again later.",
		`yes`:                                         "ann: Sorry, something went wrong on our side. Please try again later.",
	} {
		t.Run(script, func(t *testing.T) {
			room, _, connect := rooms()
			r := start(t, modeltest.Script{}, connect, func(r *rig) { r.agent.Command = []string{"sh", "-c", script} })
			id := r.receives("", "hi", map[string]string{"topic": "a-secret-param"})
			room.gets(r, want)
			journal, err := transcript.JSON(r.events())
			r.must(err)
			r.lacks(string(journal), "a-secret-param")
			r.equal(strings.Contains(string(journal), "have it print UTF-8"), strings.Contains(script, "caf"))
			if strings.Contains(script, "input") {
				r.holds("input", `{"channel":"room","conversation":"ann","session_id":"`+r.id+`","message_id":"`+id+`","text":"hi","params":{"topic":"a-secret-param"}}`+"\n")
			}
		})
	}
}
