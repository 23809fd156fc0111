package guest

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"agent/internal/channel"
	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// maxCharacters bounds a message, and an answer that is a string.
const maxCharacters = 8000

type receipt struct {
	MessageID string `json:"message_id"`
	Paired    bool   `json:"paired,omitempty"`
}

func (d *doors) message(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Identity string  `json:"identity"`
		Text     *string `json:"text"`
		Key      *string `json:"client_message_id"`
		// IfEmpty keeps a pair code from replacing a conversation.
		IfEmpty bool `json:"pair_if_empty"`
	}
	switch err := d.readFields(w, r, &body); {
	case err != nil:
		return err
	case !usable(body.Identity):
		return errIdentity
	case body.Text == nil || utf8.RuneCountInString(*body.Text) > maxCharacters:
		return refuse(http.StatusUnprocessableEntity, "text must be a string of at most %d characters", maxCharacters)
	case body.Key == nil:
		body.Key = new("")
	case !urlSafe(*body.Key, 8, 64):
		return refuse(http.StatusUnprocessableEntity, "client_message_id must be 8 to 64 letters, digits, hyphens and underscores")
	}
	v, err := d.resolve(w, r, body.Identity)
	if err != nil {
		return err
	}
	var got receipt
	switch trimmed := strings.TrimSpace(*body.Text); {
	case trimmed == "":
		return refuse(http.StatusBadRequest, "the message is blank")
	case !d.routed(v.Route):
		return errUnavailable
	case isPairCode(trimmed):
		got, err = d.redeem(r, v, strings.ToUpper(trimmed), body.IfEmpty)
	default:
		got.MessageID, err = d.receive(r, v, *body.Text, *body.Key)
	}
	if err == nil {
		wire.Respond(w, got)
	}
	return err
}

// receive answers the open text question or else starts a turn, unless the conversation has used the retry key.
func (d *doors) receive(r *http.Request, v visit, text, key string) (id string, err error) {
	conversation := v.Conversation()
	defer d.rooms.takeFloor(conversation)()
	if err := d.file.View(func(tx *store.GuestTx) { id, _ = tx.Retries().Get(conversation + ":" + key) }); err != nil || id != "" {
		return id, err
	}
	if asked, open := d.questions.lastText(conversation); open {
		answer, _ := transcript.JSON(text) // a string always marshals
		id, err := d.forward(r, asked, wire.Reply{QuestionID: asked.ID, Answer: answer, Source: transcript.FromVisitor}, key)
		if !errors.Is(err, errQuestionClosed) && !errors.Is(err, errNoQuestion) {
			return id, err
		}
	}
	// A visitor can change their ID at will, so turns are counted by address.
	refund, err := d.turns.take(d.client(r), d.now())
	if err != nil {
		return "", err
	}
	ctx, cancel := steady(r)
	defer cancel()
	id, err = d.options.Host.Receive(ctx, channel.Incoming{
		Address: channel.Address{Connector: Name, Conversation: conversation}, ID: key, Text: text, Params: v.Params,
	})
	if err != nil {
		refund()
		return "", d.unreceived(err)
	}
	return id, d.file.Update(func(tx *store.GuestTx) {
		d.spendKey(tx, conversation, key, id)
		d.append(tx, conversation, messageFrame{ID: id, Direction: "in", Text: text, Time: tx.Now, RetryKey: key})
	})
}

// spendKey has a later message with the same retry key, if there is a key, get the receipt id.
func (d *doors) spendKey(tx *store.GuestTx, conversation, key, id string) {
	if key != "" {
		tx.Retries().Put(conversation+":"+key, id, tx.Now.Add(d.options.Settings.TranscriptTTL))
	}
}

// unreceived is what a visitor is told of the host's refusal.
func (d *doors) unreceived(err error) error {
	switch host.Explain(err).Code {
	case wire.QueueFull, wire.Busy:
		return errBusy
	case wire.NotFound, wire.Conflict:
		d.warn(err)
		if errors.Is(err, channel.ErrClosed) {
			return errClosed
		}
		return errUnavailable
	}
	return err
}
