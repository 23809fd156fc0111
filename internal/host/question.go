package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"agent/internal/question"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// openQuestion is a question that waits for its answer.
type openQuestion struct {
	transcript.Question
	// closed is closed by a reply, once that has set answer or dropped.
	closed  chan struct{}
	answer  transcript.Answer
	dropped error
}

// Callback is the path that answers an external question.
func Callback(sessionID, ticket string) string { return "/callback/" + sessionID + "/" + ticket }

// ask records a question, which is how the views learn of it, and waits for an answer.
func (s *Session) ask(ctx context.Context, q transcript.Question) (transcript.Answer, error) {
	if q.Recipient == "" && !s.host.options.Attended {
		return transcript.Answer{}, tool.ErrNobody
	}
	if q.Format == transcript.ExternalFormat {
		q.Callback = Callback(s.ID(), rand.Text())
	}
	open := &openQuestion{Question: q, closed: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.journal.Append(q); err != nil {
		return transcript.Answer{}, err
	}
	s.question = open
	if s.Info().Connector == "" { // else it is for someone outside
		s.host.questions.set(s, &open.Question)
		defer s.host.questions.set(s, nil)
	}
	s.mu.Unlock()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var unshown error
	if q.Recipient != "" {
		if unshown = s.askVisitor(ctx, q); unshown != nil {
			fail(unshown)
		}
	}
	select {
	case <-open.closed:
	case <-ctx.Done():
	}
	s.mu.Lock()
	if s.question != open { // even an answer that was acknowledged at the last moment counts
		return open.answer, open.dropped
	}
	s.question = nil
	return transcript.Answer{}, cmp.Or(unshown, ctx.Err())
}

// Answer commits the terminal's answer to the open question.
func (s *Session) Answer(questionID string, answer json.RawMessage) error {
	return s.reply(wire.Reply{QuestionID: questionID, Answer: answer, Source: transcript.FromTerminal})
}

// Answer commits an answer, wherever the session is owned. The first valid one
// wins, and an invalid one leaves the question open unless it is the last try.
func (h *Host) Answer(ctx context.Context, id string, reply wire.Reply) error {
	return h.route(ctx, id, func(s *Session) error { return s.reply(reply) }, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/peer/sessions/"+id+"/answer", reply, nil)
	})
}

func (s *Session) reply(reply wire.Reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.question == nil || !names(reply, s.question.Question) {
		return s.notOpen(reply)
	}
	invalid := question.Validate(s.question.Question, reply.Answer)
	if s.question.Format == transcript.ExternalFormat && reply.Callback == "" {
		invalid = errors.New("this question is answered by opening its link")
	}
	if invalid != nil {
		if reply.LastTry {
			s.closeQuestion(transcript.Answer{}, errors.New("dropped: the user gave too many answers that did not fit the question"))
		}
		return wire.Errorf(wire.BadRequest, "%v", invalid)
	}
	answer := transcript.Answer{ID: s.question.ID, Answer: reply.Answer, Source: reply.Source}
	if _, err := s.journal.Append(answer); err != nil {
		return err
	}
	s.closeQuestion(answer, nil)
	return nil
}

// closeQuestion is called with s.mu held.
func (s *Session) closeQuestion(answer transcript.Answer, dropped error) {
	s.question.answer, s.question.dropped = answer, dropped
	close(s.question.closed)
	s.question = nil
}

// names holds a visitor, and a ticket, to the listener that asked. The user can answer any question.
func names(reply wire.Reply, q transcript.Question) bool {
	if (reply.Channel != "" || reply.Callback != "") && reply.Channel != q.Channel {
		return false
	}
	if reply.Callback != "" {
		return subtle.ConstantTimeCompare([]byte(reply.Callback), []byte(q.Callback)) == 1
	}
	return reply.QuestionID == q.ID
}

// notOpen tells a question that has closed from one that there never was.
func (s *Session) notOpen(reply wire.Reply) error {
	asked, err := store.All[transcript.Question](s.journal)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(asked, func(e transcript.Event) bool { return names(reply, e.Body.(transcript.Question)) }) {
		return wire.Errorf(wire.Conflict, "that question has been answered, or is no longer open")
	}
	return wire.Errorf(wire.NotFound, "there is no such question")
}
