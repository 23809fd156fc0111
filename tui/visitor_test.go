package tui

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"

	"github.com/gdamore/tcell/v2"

	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
)

// room is a connector that takes whatever it is given.
type room struct{}

func (room) Listing() channel.Listing {
	return channel.Listing{Name: "room", Capabilities: []string{"send_text"}}
}
func (room) Check(channel.Request) error                               { return nil }
func (room) Send(context.Context, channel.Request, []media.File) error { return nil }
func (room) Ask(context.Context, string, transcript.Question) error    { return nil }
func (room) Act(context.Context, string, string, json.RawMessage) (string, error) {
	return "", nil
}

func (u *user) connectors(context.Context) []channel.Connector {
	if u.room == nil {
		return nil
	}
	return []channel.Connector{u.room}
}

// VisitorSays has ann write in the room.
func (u *user) VisitorSays(text string) {
	u.t.Helper()
	_, err := u.host.Receive(u.t.Context(), channel.Incoming{Address: channel.Address{Connector: "room", Conversation: "ann"}, Text: text})
	u.must(err)
}

// Opens picks a session in /sessions by its title.
func (u *user) Opens(title string) {
	u.t.Helper()
	u.Submit("/sessions")
	u.Sees("visitor (room)")
	u.Type(title)
	u.Press(tcell.KeyEnter)
	u.Sees("You can only watch")
}

func TestWatchingAVisitorsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, writes("a.txt"), says("One."), calls("ask_user", args{"question": "Your name?", "format": "text"}), says("Two."), writes("b.txt"))
		u.room = room{}
		u.Start().Press(tcell.KeyBacktab)
		u.Sees("[accept edits]")
		u.VisitorSays("hello")
		u.Allow("For the visitor ann on room", "a.txt")
		u.Heard(1, idleHint)

		u.Opens("hello")
		u.Sees("› hello", "from the visitor", "One.", "[ask]", "test/script")
		u.Press(tcell.KeyBacktab)
		u.VisitorSays("ask me")
		u.Heard(1, "Your name?", "Waiting for the visitor", "You can only watch")
		infos, err := u.host.Sessions()
		u.must(err)
		events, err := session.Call(t.Context(), u.host.Session(infos[0].ID), session.ReadAll{})
		u.must(err)
		for _, e := range events {
			if q, ok := e.Body.(transcript.Question); ok {
				reply := session.Answer{QuestionID: q.ID, Answer: json.RawMessage(`"Ann"`), Channel: "room", Source: transcript.FromVisitor}
				u.must(session.Do(t.Context(), u.host.Session(infos[0].ID), reply))
			}
		}
		u.Heard(1, "answered from the visitor", "Two.", idleHint)

		u.Submit("my own words")
		u.Sees("which you can only watch")
		u.Sees("─\n› my own words")
		u.VisitorSays("write")
		u.Heard(2, "For the visitor ann on room", "b.txt", "[ask]")
	})
}

func TestWatchingACommandAnswer(t *testing.T) {
	u := prepare(t)
	u.room = room{}
	u.agent = harness.Agent{Command: []string{"echo", "Noted."}, Workspace: u.workspace}
	u.VisitorSays("hello")
	infos, err := u.host.Sessions()
	u.must(err)
	u.options.Session, err = u.host.Open(t.Context(), session.Open{ID: infos[0].ID})
	u.must(err)
	u.Start().Sees("Noted.", "command", "You can only watch")
}

func TestWritingToAVisitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := prepare(t, calls("channel_send", args{"channel": "room", "destination": "ann", "text": "Shipped."}),
			calls("ask_user", args{"question": "Arrived?", "format": "confirm", "channel": "room", "recipient": "ann"}))
		u.room = room{}
		u.StartEmpty().Submit("tell ann")
		u.Allow("Shipped.")
		u.Sees("Delivery · room · to ann")
		u.Allow("Ask ann on room")
		u.Heard(2, "Waiting for the visitor")
		u.Press(tcell.KeyEsc)
		u.Sees(idleHint)
		u.SeesNo("Waiting for the visitor")
	})
}
