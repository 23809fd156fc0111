package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// recordingConnector is a connector as one of the user's own sessions reaches it. It records
// each message and question in the visitor's session too, so that the visitor's reply makes
// sense there, and it refuses a conversation whose session is in the trash.
type recordingConnector struct {
	channel.Connector
	from *openSession
}

// connectors returns the connectors that the session's runs can reach now.
func (s *openSession) connectors(ctx context.Context) (all []channel.Connector) {
	for _, connector := range s.workspace.Connectors(ctx) {
		if s.role.recordsOutreach {
			connector = recordingConnector{connector, s}
		}
		all = append(all, connector)
	}
	return all
}

func (c recordingConnector) Unwrap() channel.Connector { return c.Connector }

func (c recordingConnector) Check(req channel.Request) error {
	if err := c.from.workspace.checkConversation(req.Channel, req.Destination); err != nil && !errors.Is(err, errNoSession) {
		return err
	}
	return c.Connector.Check(req)
}

func (c recordingConnector) Send(ctx context.Context, req channel.Request, files []media.File) error {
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

// askAndRecord puts a question from one of the user's sessions to a visitor. It waits
// until the question closes, the conversation closes or ctx ends.
func (s *openSession) askAndRecord(ctx context.Context, connector channel.Connector, open *openQuestion, show func() error) error {
	text := open.Question.Question
	if len(open.Options) > 0 {
		text += "\n- " + strings.Join(open.Options, "\n- ")
	}
	err := recordingConnector{connector, s}.recordAndSend(ctx, channel.Request{Channel: open.Channel, Destination: open.Recipient}, "You asked", text, show)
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
			err = s.workspace.checkConversation(open.Channel, open.Recipient)
		}
	}
	s.noteOutcome(open, false)
	return err
}

// recordAndSend checks the request again, since an approval may have taken any length of time. It
// records before it sends, or a quick reply could be recorded before the message that it answers.
func (c recordingConnector) recordAndSend(ctx context.Context, req channel.Request, verb, text string, send func() error) error {
	if err := c.Check(req); err != nil {
		return err
	}
	h := c.from.host
	id, err := c.from.workspace.Store.Converse(req.Channel, req.Destination)
	if err == nil {
		err = session.Do(ctx, h.Session(id), session.Note{Text: fmt.Sprintf("%s, from session %s:\n%s", verb, c.from.id(), text), Sent: text})
	}
	if err != nil {
		return fmt.Errorf("nothing was sent, because the visitor's session could not record it: %w", err)
	}
	err = send()
	if err != nil {
		h.noteIfPossible(id, session.Note{
			Text: fmt.Sprint("That may not have reached the visitor: ", err), ForModel: "[That message may not have reached the visitor.]",
		})
	}
	return err
}

// noteOutcome tells a visitor's session how a question from one of the user's sessions has ended.
func (s *openSession) noteOutcome(q *openQuestion, answeredByVisitor bool) {
	note := session.Note{
		Text:     "Closed without the visitor's answer: " + transcript.Line(q.Question.Question),
		ForModel: fmt.Sprintf("[The question %q has closed without the visitor's answer.]", q.Question.Question),
	}
	if answeredByVisitor {
		note.Text = "The visitor answered:\n" + q.answer.Readable()
		note.ForModel = fmt.Sprintf("[The visitor has answered the question %q with %q.]", q.Question.Question, q.answer.Readable())
	}
	s.host.noteIfPossible(s.workspace.Store.ConversationID(q.Channel, q.Recipient), note)
}

// noteIfPossible ignores a failure. It is for an event that has already happened, and that the user's own session has recorded.
func (h *Host) noteIfPossible(id string, note session.Note) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_ = session.Do(ctx, h.Session(id), note)
}

// errNoSession is normal before a conversation's first message.
var errNoSession = errors.New("the visitor's session has been purged")

// checkConversation returns an error if a conversation's session is missing or in the trash.
func (w *Workspace) checkConversation(connector, conversation string) error {
	info, err := w.Store.Info(w.Store.ConversationID(connector, conversation))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errNoSession
	case info.Trashed:
		return fmt.Errorf("%w, since %w", channel.ErrClosed, inTrash(info.ID))
	}
	return err
}
