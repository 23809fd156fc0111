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
	v, err := d.resolve(w, r, "")
	if err != nil {
		return err
	}
	body, err := d.readBody(w, r)
	if err != nil {
		return err
	}
	answer, err := answerIn(body)
	if err != nil {
		return err
	}
	defer d.rooms.takeFloor(v.Conversation())()
	var asked store.Asked
	if err := d.file.View(func(tx *store.GuestTx) { asked, _ = tx.Questions().Get(r.PathValue("id")) }); err != nil {
		return err
	}
	if asked.Conversation != v.Conversation() {
		return errNoQuestion
	}
	last := asked.Refusals >= d.options.Settings.MaxAnswerRestores
	err = d.forward(r, asked, wire.Reply{QuestionID: asked.ID, Answer: answer, Source: transcript.FromVisitor, LastTry: last})
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusBadRequest {
		return d.restore(asked, refused, last)
	}
	if err == nil {
		wire.Respond(w, answered)
	}
	return err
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

// forward gives the host an answer, and shows it if it is taken. The caller has the floor.
func (d *doors) forward(r *http.Request, asked store.Asked, reply wire.Reply) error {
	ctx, cancel := steady(r)
	defer cancel()
	reply.Channel = Name
	err := d.options.Host.Answer(ctx, asked.Session, reply)
	if err == nil {
		return d.file.Update(func(tx *store.GuestTx) {
			d.append(tx, asked.Conversation, answeredFrame{transcript.NewID(), asked.ID, reply.Answer, tx.Now})
		})
	}
	switch host.Explain(err).Code {
	case wire.BadRequest: // these words are written for whoever answers
		coded, _ := errors.AsType[*wire.Error](err)
		return refuse(http.StatusBadRequest, "%s", coded.Message)
	case wire.Conflict:
		return refuse(http.StatusConflict, "that question has already been answered, or has closed")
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
	if err := d.forward(r, asked, reply); err != nil {
		return err
	}
	if wire.FromPerson(r) {
		d.notice(w, http.StatusOK, "", "Your answer has arrived. You can close this tab and go back to the chat.")
	} else {
		wire.Respond(w, answered)
	}
	return nil
}
