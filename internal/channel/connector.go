package channel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

// Connector reaches people who are not at the terminal. It may also be an Actor, a Questioner or an
// Approver. Its errors go to the model, which may repeat them to those people. A Connector that wraps
// another must return the wrapped one from an Unwrap method.
type Connector interface {
	Listing() Listing
	// Check returns the error that Send would, before anyone is asked to approve.
	Check(req Request) error
	// Send makes one attempt to deliver to the conversation req.Destination.
	Send(ctx context.Context, req Request, files []media.File) error
}

// Actor carries out the Actions of its Listing.
type Actor interface {
	// Act makes one attempt. conversation is set only if the calling session is limited to that conversation.
	Act(ctx context.Context, conversation, action string, arguments json.RawMessage) (result string, err error)
}

// Questioner can show a question. The connector passes the answer to the host's Answer method.
type Questioner interface {
	// Ask shows q in the conversation q.Recipient, and does not wait for the answer.
	Ask(ctx context.Context, sessionID string, q transcript.Question) error
}

// Approver is told when an approval opens in one of its conversations. It may answer by calling Inbox.Approve.
type Approver interface {
	RequestApproval(ctx context.Context, conversation string, request transcript.Approval)
}

// Address names a conversation.
type Address struct {
	Connector, Conversation string
}

// Incoming is a message that a connector has received.
type Incoming struct {
	Address
	// ID, if not empty, identifies the message, so that a second copy of it is ignored.
	ID   string
	Text string
	// Params are the parameters of the link that the sender came by. Only a command that answers in the
	// model's place gets them, and they are never recorded.
	Params map[string]string
}

// ErrClosed means that the user has closed a conversation, by trashing its session.
var ErrClosed = errors.New("this conversation is closed")

// Inbox is the host, as a connector sees it.
type Inbox interface {
	// Receive commits the message and returns its ID in the session. The error may wrap ErrClosed.
	Receive(ctx context.Context, msg Incoming) (messageID string, err error)
	// Approve answers the approval with that ID, if it is open in that conversation.
	Approve(ctx context.Context, from Address, approvalID string, allow bool) error
	// CatchUp finishes what an earlier process left undone in a connector's conversations. params, which
	// may be nil, maps each conversation to its Params.
	CatchUp(ctx context.Context, connector string, params map[string]map[string]string)
}

// connectorChannel makes a Connector into a Channel of one session, whose journal records each send.
type connectorChannel struct {
	Connector
	session *store.Session
}

func (c connectorChannel) Check(req Request) error {
	if req.Destination == c.session.ID() {
		return fmt.Errorf("%s needs a destination: ask the user which conversation is meant", req.Channel)
	}
	return c.Connector.Check(req)
}

func (c connectorChannel) Send(ctx context.Context, msg Message) (transcript.Delivery, error) {
	if err := ctx.Err(); err != nil {
		return transcript.Delivery{}, err
	}
	if err := c.Connector.Send(ctx, msg.Request, msg.Files); err != nil {
		return transcript.Delivery{}, err
	}
	delivery := transcript.Delivery{Channel: msg.Channel, Destination: msg.Destination, Text: msg.Text, Origin: msg.Origin, Anchor: msg.Anchor}
	delivery, err := c.session.Deliver(delivery, msg.Files)
	if err != nil {
		err = fmt.Errorf("it was sent, so do not send it again, but it could not be recorded: %w", err)
	}
	return delivery, err
}

func (c connectorChannel) Listen(context.Context, Inbox) error { return cannotListen(c.Listing().Name) }
