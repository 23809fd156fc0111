package guest

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

var (
	findCall  = remoteCall[string, none]{"find", (*guestStore).findVisitor}
	sendCall  = remoteCall[sendRequest, none]{"send", (*guestStore).send}
	askCall   = remoteCall[askRequest, none]{"ask", (*guestStore).ask}
	eraseCall = remoteCall[string, none]{"erase", (*guestStore).erase}
)

type sendRequest struct{ Conversation, Text string }

type askRequest struct {
	Session  string
	Question transcript.Question
}

// Connector returns the "web" connector, or nil if no process is listening for the workspace.
func (c *Chat) Connector(context.Context) channel.Connector {
	if c.listening.Load() == nil {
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
	return c.hideInternal(findCall.run(context.Background(), c.chat, req.Destination))
}

func (c connector) Send(ctx context.Context, req channel.Request, files []media.File) error {
	if err := textOnly(req, files); err != nil {
		return err
	}
	return c.hideInternal(sendCall.run(ctx, c.chat, sendRequest{req.Destination, req.Text}))
}

func (c connector) Ask(ctx context.Context, sessionID string, q transcript.Question) error {
	return c.hideInternal(askCall.run(ctx, c.chat, askRequest{sessionID, q}))
}

// hideInternal reports an internal error to the owner and gives the model a generic one, since the model may
// repeat it to a visitor. Other errors pass unchanged.
func (c connector) hideInternal(_ none, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || session.Explain(err).Code != session.Internal {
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

// Split takes a conversation's address, ROUTE:VISITOR, apart. Only the route's name may hold a colon.
func Split(conversation string) (route, visitor string, ok bool) {
	at := strings.LastIndexByte(conversation, ':')
	if at <= 0 || at == len(conversation)-1 {
		return "", "", false
	}
	return conversation[:at], conversation[at+1:], true
}

// checkConversation returns an error if the conversation is unknown or, with needsVisitor, if nobody is in it.
func (g *guestStore) checkConversation(conversation string, needsVisitor bool) error {
	if _, _, ok := Split(conversation); !ok {
		return session.Errorf(session.BadRequest, "%.80q does not name a visitor: on web that is ROUTE:VISITOR", conversation)
	}
	var problem error
	err := g.file.View(func(tx *store.GuestTx) {
		if _, known := tx.Conversations().Get(conversation); !known {
			problem = session.Errorf(session.NotFound, "there is no visitor %.80q on web: `agent sessions list` shows those who have written, "+
				"and `agent guest invite` makes a new one", conversation)
		} else if needsVisitor && !hasVisitor(tx, conversation) {
			problem = session.Errorf(session.Conflict, "the visitor has left the conversation %s, so nobody would read this: "+
				"`agent guest invite ROUTE --session ID` makes a link that leads back to it", conversation)
		}
	})
	return cmp.Or(err, problem)
}

func (g *guestStore) findVisitor(conversation string) (none, error) {
	return none{}, g.checkConversation(conversation, true)
}

// send adds a message to the transcript, even if the visitor has just left, since an invite can bring them back.
func (g *guestStore) send(msg sendRequest) (none, error) {
	defer g.locks.lock(msg.Conversation)()
	if err := g.checkConversation(msg.Conversation, false); err != nil {
		return none{}, err
	}
	return none{}, g.file.Update(func(tx *store.GuestTx) {
		g.append(tx, msg.Conversation, messageFrame{ID: transcript.NewID(), Direction: "out", Text: msg.Text, Time: tx.Now})
	})
}

// ask adds a question to the transcript, and watches the asking session until the question closes.
func (g *guestStore) ask(p askRequest) (none, error) {
	q := p.Question
	defer g.locks.lock(q.Recipient)()
	if err := g.checkConversation(q.Recipient, true); err != nil {
		return none{}, err
	}
	asked := store.Asked{ID: q.ID, Conversation: q.Recipient, Session: p.Session}
	err := g.file.Update(func(tx *store.GuestTx) {
		if q.TimeoutAt.IsZero() {
			q.TimeoutAt = tx.Now.Add(g.options.Settings.TranscriptTTL)
		}
		tx.Questions().Put(q.ID, asked, q.TimeoutAt)
		if q.Callback != "" {
			ticket := path.Base(q.Callback)
			tx.Tickets().Put(digest(ticket), asked, q.TimeoutAt)
			q.Callback = callbackPath + ticket
		}
		g.append(tx, q.Recipient, questionFrame{
			ID: transcript.NewID(), Interaction: q.ID, Question: q.Question, Format: q.Format, Options: q.Options,
			Schema: q.Schema, Fields: question.Fields(q), Callback: q.Callback, URL: q.URL, TimeoutAt: q.TimeoutAt, Time: tx.Now,
		})
	})
	if err == nil {
		g.watch(openQuestion{asked, q.Format}, q.Anchor.Seq)
	}
	return none{}, err
}

// Forget deletes a conversation's transcript. Its visitors can still write to it.
func (c *Chat) Forget(ctx context.Context, conversation string) error {
	_, err := eraseCall.run(ctx, c, conversation)
	return err
}

func (g *guestStore) erase(conversation string) (none, error) {
	return none{}, g.file.Update(func(tx *store.GuestTx) { tx.Erase(conversation) })
}
