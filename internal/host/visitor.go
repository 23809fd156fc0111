package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent/internal/channel"
	"agent/internal/harness"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() { handle((*openSession).note) }

const (
	// replyTimeout limits the sending of a reply, which an interrupt does not cancel.
	replyTimeout = 30 * time.Second
	// failureApology is all that a visitor learns of a failure.
	failureApology = "Sorry, something went wrong on our side. Please try again later."
	// interruptApology replaces a reply that was stopped, by the user or by the end of the process.
	interruptApology = "Sorry, the reply to your message was interrupted. Please write again if you still need it."
	// apologyPrefix starts the notice of an apology. Stored sessions have it too, so it must not change.
	apologyPrefix = "The visitor is told"
	// catchUpWindow is how long after a conversation's last message CatchUp still looks at it.
	catchUpWindow = 24 * time.Hour
)

// Receive submits a connector's message to its conversation's session, which it makes
// if need be. It returns the message's ID.
func (h *Host) Receive(ctx context.Context, msg channel.Incoming) (string, error) {
	if err := session.CheckText(msg.Text, false); err != nil {
		return "", err
	}
	if _, err := h.options.Workspace.VisitorAgent(msg.Address); err != nil {
		return "", err
	}
	id, err := h.store().Converse(msg.Connector, msg.Conversation)
	if err != nil {
		return "", withCode(err)
	}
	if len(msg.ID) > session.MaxKey {
		msg.ID = store.Digest([]byte(msg.ID))
	}
	receipt, err := session.Call(ctx, h.Session(id), session.Submit{Text: msg.Text, Key: msg.ID, Source: transcript.FromVisitor, Params: msg.Params})
	if session.Is(err, session.NotFound) {
		if closed := h.options.Workspace.checkConversation(msg.Connector, msg.Conversation); errors.Is(closed, channel.ErrClosed) {
			return "", closed
		}
	}
	return receipt.MessageID, err
}

// Approve allows once, or denies, an approval that is open in the conversation that the answer came from.
func (h *Host) Approve(ctx context.Context, from channel.Address, approvalID string, allow bool) error {
	decision := session.Decide{ApprovalID: approvalID, Choice: transcript.Deny}
	if allow {
		decision.Choice = transcript.AllowOnce
	}
	return session.Do(ctx, h.Session(h.store().ConversationID(from.Connector, from.Conversation)), decision)
}

// CatchUp does what an earlier process left undone in a connector's recent
// conversations: it apologises to each visitor whose turn ended with that process, and
// runs the messages that were queued. params has each conversation's link parameters.
func (h *Host) CatchUp(ctx context.Context, connector string, params map[string]map[string]string) {
	infos, _ := h.Sessions() // whatever is missed here runs when its visitor next writes
	for _, info := range infos {
		if ctx.Err() == nil && info.Connector == connector && !info.Trashed && info.Owner == "" && time.Since(info.Used) < catchUpWindow {
			_ = h.route(ctx, info.ID, func(s *openSession) error { return s.catchUp(params[info.Conversation]) }, nil)
		}
	}
}

func (s *openSession) catchUp(params map[string]string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work == nil {
		if err := s.apologiseForCrash(); err != nil {
			return err
		}
	}
	if s.work != nil { // the visitor has written meanwhile
		return nil
	}
	return s.resumeWithParams(params)
}

// apologiseForCrash answers the last turn if a crash ended it, which leaves an error in an
// interrupted result. An apology is recorded before it is sent, so nobody is told twice.
func (s *openSession) apologiseForCrash() error {
	result, ended, err := store.Last[transcript.Result](s.journal)
	if err != nil || result.Status != transcript.Interrupted || result.Error == "" {
		return err
	}
	since, err := s.journal.Records(ended, store.End)
	told := slices.ContainsFunc(since, func(e transcript.Event) bool {
		notice, _ := e.Body.(transcript.Notice)
		return strings.HasPrefix(notice.Text, apologyPrefix)
	})
	if err == nil && !told {
		s.role.afterRun(result)
	}
	return err
}

// resumeWithParams prepares for a visitor's message, with s.mu held. The messages that
// a restart or the trash has paused run first, since a visitor cannot resume a queue.
func (s *openSession) resumeWithParams(params map[string]string) error {
	s.params = params
	return s.resumeQueue("")
}

// connector returns nil if no connector of that name can be reached now.
func (w *Workspace) connector(ctx context.Context, name string) channel.Connector {
	for _, connector := range w.Connectors(ctx) {
		if connector.Listing().Name == name {
			return connector
		}
	}
	return nil
}

// visitor is a visitor's session and the conversation that it answers.
type visitor struct {
	*openSession
	address channel.Address
}

// replyFor returns what a visitor gets for a run. If that is an apology, which no
// record holds yet, notice is the text that tells the user about it.
func replyFor(result transcript.Result) (text, notice string) {
	switch {
	case result.Status == transcript.Interrupted:
		return interruptApology, apologyPrefix + ": " + interruptApology
	case result.Status == transcript.Failed:
		return failureApology, apologyPrefix + ": " + failureApology
	case strings.TrimSpace(result.Text) == "":
		return failureApology, apologyPrefix + ", since the reply was empty: " + failureApology
	}
	return result.Text, ""
}

// sendReply sends a run's last text, or an apology, to the conversation, and does not retry. It unlocks
// the session while it sends, since a connector accepts no reply while it is handing over a message.
func (v visitor) sendReply(result transcript.Result) {
	text, notice := replyFor(result)
	if notice != "" {
		_ = v.appendNote(session.Note{Text: notice, Sent: text}) // on a full disk the visitor is still told
	}
	v.mu.Unlock()
	defer v.mu.Lock()
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout)
	defer cancel()
	err := fmt.Errorf("%s is not running", v.address.Connector)
	if connector := v.workspace.connector(ctx, v.address.Connector); connector != nil {
		err = connector.Send(ctx, channel.Request{Channel: v.address.Connector, Destination: v.address.Conversation, Text: v.journal.Conceal(text)}, nil)
	}
	if err != nil {
		_, _ = v.journal.Append(transcript.Notice{Text: fmt.Sprint("The reply may not have reached the visitor: ", err)}) // nobody else can be told
	}
}

// offerApproval shows a request in the conversation too, if its connector takes approvals.
func (v visitor) offerApproval(ctx context.Context, request transcript.Approval) {
	if approver, ok := v.workspace.connector(ctx, v.address.Connector).(channel.Approver); ok {
		approver.RequestApproval(ctx, v.address.Conversation, request)
	}
}

func (s *openSession) note(_ context.Context, note session.Note) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.role.fromVisitor != nil {
		return s.role.fromVisitor
	}
	return s.appendNote(note)
}

// appendNote is called with s.mu held.
func (s *openSession) appendNote(note session.Note) error {
	if note.Sent != "" {
		_, started, startErr := store.Last[transcript.User](s.journal)
		_, ended, endErr := store.Last[transcript.Result](s.journal)
		if err := errors.Join(startErr, endErr); err != nil {
			return err
		}
		note.ForModel = harness.SentNote(note.Sent, started > ended)
	}
	_, err := s.journal.Append(transcript.Notice{Text: note.Text, ForModel: note.ForModel})
	return err
}
