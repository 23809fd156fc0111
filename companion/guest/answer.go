package guest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"unicode/utf8"

	"agent/internal/httpapi"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

var answered = map[string]string{"status": "answered"}

// answer handles a visitor's answer to a question.
func (s *server) answer(w http.ResponseWriter, r *http.Request) error {
	current, err := s.visitsOf(r)
	if err != nil {
		return err
	}
	if len(current) == 0 {
		return errNoSession
	}
	answer, err := s.readAnswer(w, r)
	if err != nil {
		return err
	}
	asked, err := s.question((*store.GuestTx).Questions, r.PathValue("id"))
	if err != nil {
		return err
	}
	route, _, _ := Split(asked.Conversation)
	v, found := current.on(route)
	if !found || v.Conversation() != asked.Conversation {
		return errNoQuestion
	}
	if err := s.keepAlive(w, v); err != nil {
		return err
	}
	defer s.locks.lock(asked.Conversation)()
	// Read the question again: another answer may have been refused and counted before the lock was taken.
	asked, err = s.question((*store.GuestTx).Questions, asked.ID)
	if err != nil {
		return err
	}
	last := asked.Refusals >= s.options.Settings.MaxAnswerRestores
	_, err = s.forward(r, asked, session.Answer{QuestionID: asked.ID, Answer: answer, Source: transcript.FromVisitor, LastTry: last}, "")
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusBadRequest {
		return s.recordRefusal(asked, refused, last)
	}
	return httpapi.Reply(w, r, answered, err)
}

// question looks a question up by its ID or by its ticket's digest, depending on the table. It returns
// errNoQuestion if the question is unknown, has timed out or has been dropped.
func (g *guestStore) question(table func(*store.GuestTx) store.Table[store.Asked], key string) (asked store.Asked, err error) {
	var found bool
	err = g.file.View(func(tx *store.GuestTx) { asked, found = table(tx).Get(key) })
	if err == nil && !found {
		err = errNoQuestion
	}
	return asked, err
}

// readAnswer returns the request body's "answer", which must be a finite scalar or an object. The host decides
// whether it fits the question.
func (s *server) readAnswer(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	body, err := s.readBody(w, r)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || fields["answer"] == nil {
		return nil, refuse(http.StatusBadRequest, "the body has no answer")
	}
	var value any
	if json.Unmarshal(fields["answer"], &value) != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "an answer's numbers must be finite")
	}
	exact := json.NewDecoder(bytes.NewReader(fields["answer"]))
	exact.UseNumber()
	_ = exact.Decode(&value) // it was parsed above
	answer, err := transcript.JSON(value)
	switch value := value.(type) {
	case nil, []any:
		err = refuse(http.StatusUnprocessableEntity, "an answer is a string, a number, true, false or an object")
	case string:
		if utf8.RuneCountInString(value) > maxCharacters {
			err = refuse(http.StatusUnprocessableEntity, "an answer has at most %d characters", maxCharacters)
		}
	default:
		if len(answer) > question.MaxAnswerBytes {
			err = refuse(http.StatusUnprocessableEntity, "an answer has at most %d bytes", question.MaxAnswerBytes)
		}
	}
	return answer, err
}

// forward passes an answer to the host. If the host accepts it, forward adds it to the transcript and returns the
// frame's ID. key is the retry key of an answer that came as a message. The caller holds the conversation's lock.
func (s *server) forward(r *http.Request, asked store.Asked, reply session.Answer, key string) (id string, err error) {
	if s.trashed(asked.Conversation) {
		return "", errQuestionClosed
	}
	ctx, cancel := detachedContext(r)
	defer cancel()
	reply.Channel = Name
	if err := session.Do(ctx, s.options.Host.Session(asked.Session), reply); err != nil {
		return "", answerError(err)
	}
	s.questions.remove(asked)
	id = transcript.NewID()
	return id, s.file.Update(func(tx *store.GuestTx) {
		s.saveRetryKey(tx, asked.Conversation, key, id)
		s.append(tx, asked.Conversation, answeredFrame{id, asked.ID, reply.Answer, tx.Now, key})
	})
}

// answerError turns the host's error for an answer into the refusal that the visitor sees.
func answerError(err error) error {
	switch session.Explain(err).Code {
	case session.BadRequest: // this message is written for the person who answers
		coded, _ := errors.AsType[*session.Error](err)
		return refuse(http.StatusBadRequest, "%s", coded.Message)
	case session.Conflict:
		return errQuestionClosed
	case session.NotFound:
		return errNoQuestion
	case session.Busy:
		return errBusy
	}
	return err
}

// recordRefusal counts an invalid answer. The question stays open, unless that was the visitor's last try.
func (s *server) recordRefusal(asked store.Asked, refused *refusal, last bool) error {
	asked.Refusals++
	if last {
		s.showClosedIfOpen(asked)
	}
	err := s.file.Update(func(tx *store.GuestTx) {
		if expires := tx.Questions().Expires(asked.ID); last {
			tx.Questions().Delete(asked.ID)
			refused.message += "; too many answers were refused, so the question has been dropped"
		} else if !expires.IsZero() {
			tx.Questions().Put(asked.ID, asked, expires)
		}
	})
	if err != nil {
		return err
	}
	return refused
}

// callback answers an external question. It needs no cookie, since another site may call it.
func (s *server) callback(w http.ResponseWriter, r *http.Request) error {
	ticket := r.PathValue("ticket")
	asked, err := s.question((*store.GuestTx).Tickets, digest(ticket))
	if err != nil {
		return err
	}
	answer, err := httpapi.CallbackAnswer(w, r)
	if err != nil {
		return refuse(httpapi.Status(err), "the answer must come by GET or POST, as fields or JSON of at most %d bytes", question.MaxAnswerBytes)
	}
	defer s.locks.lock(asked.Conversation)()
	reply := session.Answer{Callback: session.Callback(asked.Session, ticket), Answer: answer, Source: transcript.FromCallback}
	_, err = s.forward(r, asked, reply, "")
	if err != nil || !httpapi.FromPerson(r) {
		return httpapi.Reply(w, r, answered, err)
	}
	s.notice(w, http.StatusOK, "", "Your answer has arrived. You can close this tab and go back to the chat.")
	return nil
}
