package guest

import (
	"context"
	"errors"
	"path"
	"strings"

	"agent/internal/channel"
	"agent/internal/host"
	"agent/internal/media"
	"agent/internal/question"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

var (
	finding = errand[string, none]{"find", (*desk).findVisitor}
	sending = errand[outgoing, none]{"send", (*desk).send}
	asking  = errand[posed, none]{"ask", (*desk).ask}
	erasing = errand[string, none]{"erase", (*desk).erase}
)

type outgoing struct{ Conversation, Text string }

type posed struct {
	Session  string
	Question transcript.Question
}

// Connector is nil unless this process or another is listening for the workspace.
func (c *Chat) Connector(context.Context) channel.Connector {
	if c.doors.Load() == nil {
		if listener, found := c.options.Store.GuestListener(); !found || !wire.Listening(listener.Socket) {
			return nil
		}
	}
	return connector{c}
}

type connector struct{ chat *Chat }

func (connector) Listing() channel.Listing {
	text := channel.Content{Text: true, FileMediaTypes: []string{}}
	return channel.Listing{Name: Name, Capabilities: []string{"send_text"}, Content: &channel.Descriptor{
		Receive: &channel.Receive{Via: "listen", Content: text},
		Send:    &channel.Send{Content: text},
		Render:  &channel.Render{Content: text},
	}}
}

func (c connector) Check(req channel.Request) error {
	if err := textOnly(req, nil); err != nil {
		return err
	}
	return c.discreet(finding.run(context.Background(), c.chat, req.Destination))
}

func (c connector) Send(ctx context.Context, req channel.Request, files []media.File) error {
	if err := textOnly(req, files); err != nil {
		return err
	}
	return c.discreet(sending.run(ctx, c.chat, outgoing{req.Destination, req.Text}))
}

func (c connector) Ask(ctx context.Context, sessionID string, q transcript.Question) error {
	return c.discreet(asking.run(ctx, c.chat, posed{sessionID, q}))
}

// discreet keeps a fault's words from the model, which may be talking to a visitor.
func (c connector) discreet(_ none, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || host.Explain(err).Code != wire.Internal {
		return err
	}
	c.chat.warn(err)
	return errors.New("the guest chat has failed, and the visitor may not have been reached")
}

func textOnly(req channel.Request, files []media.File) error {
	switch {
	case len(req.Attachments)+len(files) > 0:
		return errors.New("web carries text only: leave out attachments")
	case req.ThreadID != "" || req.ReplyTo != "":
		return errors.New("web has no threads or replies: leave out thread_id and reply_to")
	}
	return nil
}

// Split takes a conversation's address apart. A route's name may hold a colon, and a visitor's ID does not.
func Split(conversation string) (route, visitor string, ok bool) {
	at := strings.LastIndexByte(conversation, ':')
	if at <= 0 || at == len(conversation)-1 {
		return "", "", false
	}
	return conversation[:at], conversation[at+1:], true
}

// find says why a conversation cannot be written to, if it cannot.
func (d *desk) find(conversation string) error {
	if _, _, ok := Split(conversation); !ok {
		return wire.Errorf(wire.BadRequest, "%.80q does not name a visitor: on web that is ROUTE:VISITOR", conversation)
	}
	var known bool
	err := d.file.View(func(tx *store.GuestTx) { _, known = tx.Conversations().Get(conversation) })
	if err == nil && !known {
		err = wire.Errorf(wire.NotFound, "there is no visitor %.80q on web: `agent sessions list` shows those who have written, "+
			"and `agent guest invite` makes a new one", conversation)
	}
	return err
}

// findVisitor is find for a message that somebody must be able to read.
func (d *desk) findVisitor(conversation string) (none, error) {
	if err := d.find(conversation); err != nil {
		return none{}, err
	}
	var present bool
	err := d.file.View(func(tx *store.GuestTx) { present = hasVisitor(tx, conversation) })
	if err == nil && !present {
		err = wire.Errorf(wire.Conflict, "the visitor has left the conversation %s, so nobody would read this: "+
			"`agent guest invite ROUTE --session ID` makes a link that leads back to it", conversation)
	}
	return none{}, err
}

// send also takes the reply to a visitor who has just left, since an invite can bring them back.
func (d *desk) send(msg outgoing) (none, error) {
	defer d.rooms.takeFloor(msg.Conversation)()
	if err := d.find(msg.Conversation); err != nil {
		return none{}, err
	}
	return none{}, d.file.Update(func(tx *store.GuestTx) {
		d.append(tx, msg.Conversation, messageFrame{ID: transcript.NewID(), Direction: "out", Text: msg.Text, Time: tx.Now})
	})
}

func (d *desk) ask(p posed) (none, error) {
	q := p.Question
	defer d.rooms.takeFloor(q.Recipient)()
	if _, err := d.findVisitor(q.Recipient); err != nil {
		return none{}, err
	}
	asked := store.Asked{ID: q.ID, Conversation: q.Recipient, Session: p.Session}
	err := d.file.Update(func(tx *store.GuestTx) {
		if q.TimeoutAt.IsZero() {
			q.TimeoutAt = tx.Now.Add(d.options.Settings.TranscriptTTL)
		}
		tx.Questions().Put(q.ID, asked, q.TimeoutAt)
		if q.Callback != "" {
			ticket := path.Base(q.Callback)
			tx.Tickets().Put(digest(ticket), asked, q.TimeoutAt)
			q.Callback = callbackPath + ticket
		}
		d.append(tx, q.Recipient, questionFrame{
			ID: transcript.NewID(), Interaction: q.ID, Question: q.Question, Format: q.Format, Options: q.Options,
			Schema: q.Schema, Fields: question.Fields(q), Callback: q.Callback, URL: q.URL, TimeoutAt: q.TimeoutAt, Time: tx.Now,
		})
	})
	if err == nil {
		d.watch(openQuestion{asked, q.Format}, q.Anchor.Seq)
	}
	return none{}, err
}

// Forget deletes what a conversation's visitors can replay. They can still write to it.
func (c *Chat) Forget(ctx context.Context, conversation string) error {
	_, err := erasing.run(ctx, c, conversation)
	return err
}

func (d *desk) erase(conversation string) (none, error) {
	return none{}, d.file.Update(func(tx *store.GuestTx) { tx.Erase(conversation) })
}
