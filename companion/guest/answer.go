package guest

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"unicode/utf8"

	"agent/internal/host"
	"agent/internal/question"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

var answered = struct {
	Status string `json:"status"`
}{"answered"}

func (d *doors) answer(w http.ResponseWriter, r *http.Request) error {
	held, err := d.visitsOf(r)
	if err != nil {
		return err
	}
	if len(held) == 0 {
		return errNoSession
	}
	body, err := d.readBody(w, r)
	if err != nil {
		return err
	}
	answer, err := answerIn(body)
	if err != nil {
		return err
	}
	asked, err := d.question(r.PathValue("id"))
	if err != nil {
		return err
	}
	route, _, _ := Split(asked.Conversation)
	v, found := held.on(route)
	if !found || v.Conversation() != asked.Conversation {
		return errNoQuestion
	}
	if err := d.keepAlive(w, v); err != nil {
		return err
	}
	defer d.rooms.takeFloor(asked.Conversation)()
	// Until now, another answer may have been refused and counted.
	if asked, err = d.question(asked.ID); err != nil {
		return err
	}
	last := asked.Refusals >= d.options.Settings.MaxAnswerRestores
	_, err = d.forward(r, asked, wire.Reply{QuestionID: asked.ID, Answer: answer, Source: transcript.FromVisitor, LastTry: last}, "")
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusBadRequest {
		return d.restore(asked, refused, last)
	}
	if err == nil {
		wire.Respond(w, answered)
	}
	return err
}

// question returns errNoQuestion for one that is unknown, has timed out or has been dropped.
func (d *desk) question(id string) (asked store.Asked, err error) {
	var found bool
	if err = d.file.View(func(tx *store.GuestTx) { asked, found = tx.Questions().Get(id) }); err == nil && !found {
		err = errNoQuestion
	}
	return asked, err
}

// answerIn returns a body's answer, if that is one finite scalar or an object.
// Whether it answers the question is for the host to say.
func answerIn(body []byte) (json.RawMessage, error) {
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
	_ = exact.Decode(&value) // it has just been read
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

// forward gives the host an answer and, if it is taken, shows it and returns its frame's ID.
// key is the retry key of an answer that came as a message. The caller has the floor.
func (d *doors) forward(r *http.Request, asked store.Asked, reply wire.Reply, key string) (id string, err error) {
	if d.trashed(asked.Conversation) {
		return "", errQuestionClosed
	}
	ctx, cancel := steady(r)
	defer cancel()
	reply.Channel = Name
	if err := d.options.Host.Answer(ctx, asked.Session, reply); err != nil {
		return "", unanswered(err)
	}
	d.questions.remove(asked)
	id = transcript.NewID()
	return id, d.file.Update(func(tx *store.GuestTx) {
		d.spendKey(tx, asked.Conversation, key, id)
		d.append(tx, asked.Conversation, answeredFrame{id, asked.ID, reply.Answer, tx.Now, key})
	})
}

// unanswered is what a visitor is told of the host's refusal of an answer.
func unanswered(err error) error {
	switch host.Explain(err).Code {
	case wire.BadRequest: // these words are written for whoever answers
		coded, _ := errors.AsType[*wire.Error](err)
		return refuse(http.StatusBadRequest, "%s", coded.Message)
	case wire.Conflict:
		return errQuestionClosed
	case wire.NotFound:
		return errNoQuestion
	case wire.Busy:
		return errBusy
	}
	return err
}

// restore lets the visitor answer again after a refusal, unless that was their last try.
func (d *doors) restore(asked store.Asked, refused *refusal, last bool) error {
	asked.Refusals++
	if last {
		d.showClosedIfOpen(asked)
	}
	err := d.file.Update(func(tx *store.GuestTx) {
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
func (d *doors) callback(w http.ResponseWriter, r *http.Request) error {
	var asked store.Asked
	var found bool
	ticket := r.PathValue("ticket")
	if err := d.file.View(func(tx *store.GuestTx) { asked, found = tx.Tickets().Get(digest(ticket)) }); err != nil {
		return err
	}
	if !found {
		return errNoQuestion
	}
	answer, err := wire.CallbackAnswer(w, r)
	if err != nil {
		return refuse(host.Explain(err).Status(), "the answer must come by GET or POST, as fields or JSON of at most %d bytes", question.MaxAnswerBytes)
	}
	defer d.rooms.takeFloor(asked.Conversation)()
	reply := wire.Reply{Callback: host.Callback(asked.Session, ticket), Answer: answer, Source: transcript.FromCallback}
	if _, err := d.forward(r, asked, reply, ""); err != nil {
		return err
	}
	if wire.FromPerson(r) {
		d.notice(w, http.StatusOK, "", "Your answer has arrived. You can close this tab and go back to the chat.")
	} else {
		wire.Respond(w, answered)
	}
	return nil
}
