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
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

const (
	// replyPatience bounds the sending of a reply, which outlasts an interrupt.
	replyPatience = 30 * time.Second
	// apology is all that a visitor learns of a failure.
	apology = "Sorry, something went wrong on our side. Please try again later."
	// cutShort stands for a reply that was stopped, by the user or by the end of the process.
	cutShort = "Sorry, the reply to your message was interrupted. Please write again if you still need it."
	// toldLead starts the notice of an apology. Stored sessions have it too, so it must not change.
	toldLead = "The visitor is told"
	// catchUpWindow is how long after a conversation's last message CatchUp still looks at it.
	catchUpWindow = 24 * time.Hour
)

// Receive admits a connector's message to its conversation's session, which it makes if need be.
func (h *Host) Receive(ctx context.Context, msg channel.Incoming) (string, error) {
	if err := checkText(msg.Text, false); err != nil {
		return "", err
	}
	if _, err := h.outsideAgent(msg.Address); err != nil {
		return "", err
	}
	id, err := h.options.Store.Converse(msg.Connector, msg.Conversation)
	if err != nil {
		return "", err
	}
	if len(msg.ID) > maxKey {
		msg.ID = store.Digest([]byte(msg.ID))
	}
	receipt, err := h.Submit(ctx, id, wire.Message{Text: msg.Text, Key: msg.ID, Source: transcript.FromVisitor, Params: msg.Params})
	if wire.Is(err, wire.NotFound) {
		if closed := h.checkOpen(msg.Connector, msg.Conversation); errors.Is(closed, channel.ErrClosed) {
			return "", closed
		}
	}
	return receipt.MessageID, err
}

// Approve answers, for once, an approval that is open in the conversation that the answer came from.
func (h *Host) Approve(ctx context.Context, from channel.Address, approvalID string, allow bool) error {
	decision := transcript.Decision{ID: approvalID, Choice: transcript.Deny}
	if allow {
		decision.Choice = transcript.AllowOnce
	}
	return h.Decide(ctx, h.options.Store.ConversationID(from.Connector, from.Conversation), decision)
}

// CatchUp does what an earlier process left undone in a connector's recent
// conversations: it tells each visitor whose turn died with it, and runs the
// messages that were queued. params has each conversation's link parameters.
func (h *Host) CatchUp(ctx context.Context, connector string, params map[string]map[string]string) {
	infos, _ := h.List() // whatever is missed here runs when its visitor next writes
	for _, info := range infos {
		if ctx.Err() == nil && info.Connector == connector && !info.Trashed && info.Owner == nil && time.Since(info.Used) < catchUpWindow {
			_ = h.route(ctx, info.ID, func(s *Session) error { return s.catchUp(params[info.Conversation]) }, nil)
		}
	}
}

func (s *Session) catchUp(params map[string]string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.work == nil {
		if err := s.tellOfCrash(); err != nil {
			return err
		}
	}
	if s.work != nil { // the visitor has written
		return nil
	}
	return s.welcome(params)
}

// tellOfCrash answers the last turn if a crash ended it, which leaves an error in an
// interrupted result. An apology is recorded before it is sent, so nobody is told twice.
func (s *Session) tellOfCrash() error {
	result, ended, err := store.Last[transcript.Result](s.journal)
	if err != nil || result.Status != transcript.Interrupted || result.Error == "" {
		return err
	}
	since, err := s.journal.Records(ended, store.End)
	told := slices.ContainsFunc(since, func(e transcript.Event) bool {
		notice, _ := e.Body.(transcript.Notice)
		return strings.HasPrefix(notice.Text, toldLead)
	})
	if err == nil && !told {
		s.answerVisitor(result)
	}
	return err
}

// forget comes before a purge, which can then be tried again if this fails.
// It leaves a session that is missing or has an owner for the purge to refuse.
func (h *Host) forget(ctx context.Context, id string) error {
	if info, _ := h.Info(id); info.Connector != "" && info.Owner == nil && h.options.Forget != nil {
		return h.options.Forget(ctx, info)
	}
	return nil
}

func (h *Host) outsideAgent(address channel.Address) (*harness.Agent, error) {
	if h.options.Outside == nil {
		return nil, wire.Errorf(wire.NotFound, "nothing here answers %s", address.Connector)
	}
	return h.options.Outside(address)
}

// connector is nil if none of that name can be reached now.
func (h *Host) connector(ctx context.Context, name string) channel.Connector {
	if h.options.Connectors != nil {
		for _, connector := range h.options.Connectors(ctx) {
			if connector.Listing().Name == name {
				return connector
			}
		}
	}
	return nil
}

// address is zero for one of the user's own sessions.
func (s *Session) address() channel.Address {
	info := s.Info()
	return channel.Address{Connector: info.Connector, Conversation: info.Conversation}
}

func (s *Session) isOutside() bool { return s.Info().Connector != "" }

// hears says why the session takes nothing from source, if it does not. The
// user only watches a visitor's session, and a visitor has no other.
func (s *Session) hears(source transcript.Source) error {
	switch address, visitor := s.address(), source == transcript.FromVisitor; {
	case s.isOutside() && !visitor:
		return wire.Errorf(wire.Conflict, "this is the conversation %s on %s, which you can only watch: "+
			"to write to it, ask the agent in a session of your own", address.Conversation, address.Connector)
	case !s.isOutside() && visitor:
		return wire.Errorf(wire.Conflict, "session %s takes no message from outside", s.ID())
	}
	return nil
}

// welcome prepares for a visitor's message, with s.mu held. What a restart or the
// trash has paused runs first, since a visitor cannot resume a queue.
func (s *Session) welcome(params map[string]string) error {
	s.params = params
	return s.resume()
}

// visitorsReply returns what a visitor gets for a run. If that is an apology, which
// no record holds yet, notice says so to the user.
func visitorsReply(result transcript.Result) (text, notice string) {
	switch {
	case result.Status == transcript.Interrupted:
		return cutShort, toldLead + ": " + cutShort
	case result.Status == transcript.Failed:
		return apology, toldLead + ": " + apology
	case strings.TrimSpace(result.Text) == "":
		return apology, toldLead + ", since the reply was empty: " + apology
	}
	return result.Text, ""
}

// answerVisitor sends a run's last text, or an apology, to the conversation that it answers, once.
// It lets go of s.mu meanwhile, since a connector that is handing over a message takes no reply.
func (s *Session) answerVisitor(result transcript.Result) {
	text, notice := visitorsReply(result)
	if notice != "" {
		_ = s.appendNote(wire.Note{Text: notice, Sent: text}) // on a full disk the visitor is still told
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	text, address := s.journal.Conceal(text), s.address()
	ctx, cancel := context.WithTimeout(context.Background(), replyPatience)
	defer cancel()
	err := fmt.Errorf("%s is not running", address.Connector)
	if connector := s.host.connector(ctx, address.Connector); connector != nil {
		err = connector.Send(ctx, channel.Request{Channel: address.Connector, Destination: address.Conversation, Text: text}, nil)
	}
	if err != nil {
		_, _ = s.journal.Append(transcript.Notice{Text: fmt.Sprint("The reply may not have reached the visitor: ", err)}) // nobody else can be told
	}
}

// askVisitor shows a question that has been recorded, and waits until it closes or ctx ends.
func (s *Session) askVisitor(ctx context.Context, open *openQuestion) error {
	connector := s.host.connector(ctx, open.Channel)
	questioner, ok := connector.(channel.Questioner)
	if !ok {
		return fmt.Errorf("%s is not running", open.Channel)
	}
	show := func() error { return questioner.Ask(ctx, s.ID(), open.Question) }
	if !s.isOutside() {
		return ownersConnector{connector, s}.ask(ctx, open, show)
	}
	if err := show(); err != nil {
		return err
	}
	return open.wait(ctx)
}

// offerApproval lets an outside session's connector show a request too, if it does that.
func (s *Session) offerApproval(ctx context.Context, request transcript.Approval) {
	if address := s.address(); s.isOutside() {
		if approver, ok := s.host.connector(ctx, address.Connector).(channel.Approver); ok {
			approver.RequestApproval(ctx, address.Conversation, request)
		}
	}
}
