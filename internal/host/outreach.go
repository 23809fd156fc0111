package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// ownersConnector is a connector as one of the user's own sessions reaches it. It records
// each message and question in the visitor's session too, so that the visitor's reply makes
// sense there, and it refuses a conversation whose session is in the trash.
type ownersConnector struct {
	channel.Connector
	from *Session
}

// connectors returns those that the session's runs can reach now.
func (s *Session) connectors(ctx context.Context) (all []channel.Connector) {
	if s.host.options.Connectors == nil {
		return nil
	}
	for _, connector := range s.host.options.Connectors(ctx) {
		if !s.isOutside() {
			connector = ownersConnector{connector, s}
		}
		all = append(all, connector)
	}
	return all
}

func (c ownersConnector) Unwrap() channel.Connector { return c.Connector }

func (c ownersConnector) Check(req channel.Request) error {
	if err := c.from.host.checkOpen(req.Channel, req.Destination); err != nil && !errors.Is(err, errNoSession) {
		return err
	}
	return c.Connector.Check(req)
}

func (c ownersConnector) Send(ctx context.Context, req channel.Request, files []media.File) error {
	send := func() error { return c.Connector.Send(ctx, req, files) }
	if !c.Listing().Receives() {
		return send()
	}
	text := req.Text
	for _, file := range files {
		text += "\n(Attached: " + file.Name + ")"
	}
	return c.recordAndSend(ctx, req, "You sent", strings.TrimSpace(text), send)
}

// ask shows a question, and waits until it closes, the conversation closes or ctx ends.
func (c ownersConnector) ask(ctx context.Context, open *openQuestion, show func() error) error {
	h, text := c.from.host, open.Question.Question
	if len(open.Options) > 0 {
		text += "\n- " + strings.Join(open.Options, "\n- ")
	}
	err := c.recordAndSend(ctx, channel.Request{Channel: open.Channel, Destination: open.Recipient}, "You asked", text, show)
	if err != nil {
		return err
	}
	// Any process can trash or purge an idle session, and only its sidecar shows that.
	for ticks := time.Tick(idlePoll); err == nil; {
		select {
		case <-open.closed:
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticks:
			err = h.checkOpen(open.Channel, open.Recipient)
		}
	}
	h.noteOutcome(open, false)
	return err
}

// recordAndSend checks again, since an approval may have taken any length of time. It
// records before it sends, or a prompt reply could come before what it replies to.
func (c ownersConnector) recordAndSend(ctx context.Context, req channel.Request, verb, text string, send func() error) error {
	if err := c.Check(req); err != nil {
		return err
	}
	h := c.from.host
	id, err := h.options.Store.Converse(req.Channel, req.Destination)
	if err == nil {
		err = h.Note(ctx, id, wire.Note{Text: fmt.Sprintf("%s, from session %s:\n%s", verb, c.from.ID(), text), Sent: text})
	}
	if err != nil {
		return fmt.Errorf("nothing was sent, because the visitor's session could not record it: %w", err)
	}
	if err = send(); err != nil {
		h.noteIfPossible(id, wire.Note{
			Text: fmt.Sprint("That may not have reached the visitor: ", err), ForModel: "[That message may not have reached the visitor.]",
		})
	}
	return err
}

// noteOutcome tells a visitor's session how a question from one of the user's sessions has ended.
func (h *Host) noteOutcome(q *openQuestion, answeredByVisitor bool) {
	note := wire.Note{
		Text:     "Closed without the visitor's answer: " + transcript.Line(q.Question.Question),
		ForModel: fmt.Sprintf("[The question %q has closed without the visitor's answer.]", q.Question.Question),
	}
	if answeredByVisitor {
		note.Text = "The visitor answered:\n" + q.answer.Readable()
		note.ForModel = fmt.Sprintf("[The visitor has answered the question %q with %q.]", q.Question.Question, q.answer.Readable())
	}
	h.noteIfPossible(h.options.Store.ConversationID(q.Channel, q.Recipient), note)
}

// noteIfPossible is for what has happened already, and is on record in the user's own session.
func (h *Host) noteIfPossible(id string, note wire.Note) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	_ = h.Note(ctx, id, note)
}

// errNoSession is normal before a conversation's first message.
var errNoSession = errors.New("the visitor's session has been purged")

// checkOpen returns an error if a conversation's session is missing or in the trash.
func (h *Host) checkOpen(connector, conversation string) error {
	info, err := h.options.Store.Info(h.options.Store.ConversationID(connector, conversation))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errNoSession
	case info.Trashed:
		return fmt.Errorf("%w, since %w", channel.ErrClosed, inTrash(info.ID))
	}
	return err
}
