package guest

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"agent/internal/channel"
	"agent/internal/httpapi"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// maxCharacters bounds a message, and an answer that is a string.
const maxCharacters = 8000

type receipt struct {
	MessageID string `json:"message_id"`
	Paired    bool   `json:"paired,omitempty"`
}

// message handles text that a visitor sends: a pair code, the answer to a text question, or a message to the agent.
func (s *server) message(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Identity string  `json:"identity"`
		Text     *string `json:"text"`
		Key      *string `json:"client_message_id"`
		// IfEmpty keeps a pair code from replacing a conversation.
		IfEmpty bool `json:"pair_if_empty"`
	}
	switch err := s.readFields(w, r, &body); {
	case err != nil:
		return err
	case !validRouteName(body.Identity):
		return errIdentity
	case body.Text == nil || utf8.RuneCountInString(*body.Text) > maxCharacters:
		return refuse(http.StatusUnprocessableEntity, "text must be a string of at most %d characters", maxCharacters)
	case body.Key == nil:
		body.Key = new("")
	case !urlSafe(*body.Key, 8, 64):
		return refuse(http.StatusUnprocessableEntity, "client_message_id must be 8 to 64 letters, digits, hyphens and underscores")
	}
	v, err := s.requireVisit(w, r, body.Identity)
	if err != nil {
		return err
	}
	var got receipt
	switch trimmed := strings.TrimSpace(*body.Text); {
	case trimmed == "":
		return refuse(http.StatusBadRequest, "the message is blank")
	case !s.hasRoute(v.Route):
		return errUnavailable
	case isPairCode(trimmed):
		got, err = s.redeem(r, v, strings.ToUpper(trimmed), body.IfEmpty)
	default:
		got.MessageID, err = s.receive(r, v, *body.Text, *body.Key)
	}
	return httpapi.Reply(w, r, got, err)
}

// receive takes text as the answer to the open text question, or else starts a turn with it. If the
// conversation has already used the retry key, receive only returns the earlier message's ID.
func (s *server) receive(r *http.Request, v visit, text, key string) (id string, err error) {
	conversation := v.Conversation()
	defer s.locks.lock(conversation)()
	if err := s.file.View(func(tx *store.GuestTx) { id, _ = tx.Retries().Get(conversation + ":" + key) }); err != nil || id != "" {
		return id, err
	}
	if asked, open := s.questions.lastTextQuestion(conversation); open {
		answer, _ := transcript.JSON(text) // a string always marshals
		id, err := s.forward(r, asked, session.Answer{QuestionID: asked.ID, Answer: answer, Source: transcript.FromVisitor}, key)
		if !errors.Is(err, errQuestionClosed) && !errors.Is(err, errNoQuestion) {
			return id, err
		}
	}
	// A visitor can change their ID at will, so turns are counted by address.
	refund, err := s.turns.take(s.client(r), s.now())
	if err != nil {
		return "", err
	}
	ctx, cancel := detachedContext(r)
	defer cancel()
	id, err = s.options.Host.Receive(ctx, channel.Incoming{
		Address: channel.Address{Connector: Name, Conversation: conversation}, ID: key, Text: text, Params: v.Params,
	})
	if err != nil {
		refund()
		return "", s.messageError(err)
	}
	return id, s.file.Update(func(tx *store.GuestTx) {
		s.saveRetryKey(tx, conversation, key, id)
		s.append(tx, conversation, messageFrame{ID: id, Direction: "in", Text: text, Time: tx.Now, RetryKey: key})
	})
}

// saveRetryKey records that a later message with the same retry key gets the receipt id. An empty key is ignored.
func (s *server) saveRetryKey(tx *store.GuestTx, conversation, key, id string) {
	if key != "" {
		tx.Retries().Put(conversation+":"+key, id, tx.Now.Add(s.options.Settings.TranscriptTTL))
	}
}

// messageError turns the host's error for a message into the refusal that the visitor sees.
func (s *server) messageError(err error) error {
	switch session.Explain(err).Code {
	case session.QueueFull, session.Busy:
		return errBusy
	case session.NotFound, session.Conflict:
		s.warn(err)
		if errors.Is(err, channel.ErrClosed) {
			return errClosed
		}
		return errUnavailable
	}
	return err
}
