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

// Connector reaches people who are not at the terminal. It may also be an Actor,
// a Questioner or an Approver. Its errors reach the model, and so perhaps them.
// A Connector that wraps another returns the wrapped one from an Unwrap method.
type Connector interface {
	Listing() Listing
	// Check refuses a request that Send would, before anyone is asked to approve it.
	Check(req Request) error
	// Send delivers to the conversation req.Destination, and tries once.
	Send(ctx context.Context, req Request, files []media.File) error
}

// Actor carries out the Actions of its Listing.
type Actor interface {
	// Act tries once. Conversation is that of an outside session, and otherwise empty.
	Act(ctx context.Context, conversation, action string, arguments json.RawMessage) (result string, err error)
}

// Questioner can show a question. Its answer comes by the host's Answer.
type Questioner interface {
	// Ask shows q in the conversation q.Recipient, and does not wait for the answer.
	Ask(ctx context.Context, sessionID string, q transcript.Question) error
}

// Approver is told of an approval that opens in one of its conversations. Its
// answer, if any, comes by Inbox.Approve.
type Approver interface {
	RequestApproval(ctx context.Context, conversation string, request transcript.Approval)
}

// Address names a conversation.
type Address struct {
	Connector, Conversation string
}

// Incoming is a message from outside.
type Incoming struct {
	Address
	// ID, if not empty, makes the conversation take the message only once.
	ID   string
	Text string
	// Params go to a command and nowhere else. They are not recorded.
	Params map[string]string
}

// ErrClosed means that the user has closed a conversation, by trashing its session.
var ErrClosed = errors.New("this conversation is closed")

// Inbox is the host, as a connector sees it.
type Inbox interface {
	// Receive returns the message's ID in its session, once it is on disk.
	// Its error may wrap ErrClosed.
	Receive(ctx context.Context, msg Incoming) (messageID string, err error)
	// Approve answers the approval with that ID, if it is open in that conversation.
	Approve(ctx context.Context, from Address, approvalID string, allow bool) error
	// CatchUp finishes what an earlier process left undone in a connector's
	// conversations. params, which may be nil, has the Params of each.
	CatchUp(ctx context.Context, connector string, params map[string]map[string]string)
}

// outside is a connector as one session's channel, which records its sends.
type outside struct {
	Connector
	session *store.Session
}

func (o outside) Check(req Request) error {
	if req.Destination == o.session.ID() {
		return fmt.Errorf("%s needs a destination: ask the user which conversation is meant", req.Channel)
	}
	return o.Connector.Check(req)
}

func (o outside) Send(ctx context.Context, msg Message) (transcript.Delivery, error) {
	if err := ctx.Err(); err != nil {
		return transcript.Delivery{}, err
	}
	if err := o.Connector.Send(ctx, msg.Request, msg.Files); err != nil {
		return transcript.Delivery{}, err
	}
	delivery := transcript.Delivery{Channel: msg.Channel, Destination: msg.Destination, Text: msg.Text, Origin: msg.Origin, Anchor: msg.Anchor}
	delivery, err := o.session.Deliver(delivery, msg.Files)
	if err != nil {
		err = fmt.Errorf("it was sent, so do not send it again, but it could not be recorded: %w", err)
	}
	return delivery, err
}

func (o outside) Listen(context.Context, Inbox) error { return cannotListen(o.Listing().Name) }
