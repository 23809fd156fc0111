package host

import (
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

// wait returns nil once the question has closed, and ctx's error if that ends first.
func (q *openQuestion) wait(ctx context.Context) error {
	select {
	case <-q.closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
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
	var err error
	if q.Recipient != "" {
		err = s.askVisitor(ctx, open)
	} else {
		err = open.wait(ctx)
	}
	s.mu.Lock()
	if s.question != open { // even an answer that was acknowledged at the last moment counts
		return open.answer, open.dropped
	}
	s.question = nil
	return transcript.Answer{}, err
}

// AwaitQuestion returns once a session's question is no longer open, for any reason and
// in any process. The question's record must come later than the sequence number after.
func (h *Host) AwaitQuestion(ctx context.Context, id, questionID string, after uint64) error {
	var asked *transcript.Question
	err := h.Follow(ctx, id, after, func(e transcript.Event) error {
		closed := false
		switch body := e.Body.(type) {
		case transcript.Question:
			if body.ID == questionID {
				asked = &body
			}
		case transcript.ToolResult:
			closed = asked != nil && body.Anchor == asked.Anchor
		case transcript.Result:
			closed = asked != nil
		case transcript.BacklogDone:
			closed = asked == nil // the session was purged, and another has its ID
		}
		if closed {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) || errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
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

// reply wakes the run only after the visitor's own session has the answer, so that
// the answer comes before whatever the run sends next.
func (s *Session) reply(reply wire.Reply) error {
	ended, err := s.commitReply(reply)
	if ended != nil {
		if ended.Recipient != "" && !s.isOutside() {
			s.host.noteOutcome(ended, reply.Channel != "" && ended.dropped == nil)
		}
		close(ended.closed)
	}
	return err
}

// commitReply returns the question that the reply has ended, if it has ended one, even with an error.
func (s *Session) commitReply(reply wire.Reply) (*openQuestion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.question
	if open == nil || !names(reply, open.Question) {
		return nil, s.notOpen(reply)
	}
	if reply.Left {
		s.question, open.dropped = nil, errors.New("no answer will come: the visitor has left the conversation")
		return open, nil
	}
	invalid := question.Validate(open.Question, reply.Answer)
	if open.Format == transcript.ExternalFormat && reply.Callback == "" {
		invalid = errors.New("this question is answered by opening its link")
	}
	if invalid != nil {
		refusal := wire.Errorf(wire.BadRequest, "%v", invalid)
		if !reply.LastTry {
			return nil, refusal
		}
		s.question, open.dropped = nil, errors.New("dropped: the user gave too many answers that did not fit the question")
		return open, refusal
	}
	answer := transcript.Answer{ID: open.ID, Answer: reply.Answer, Source: reply.Source}
	if _, err := s.journal.Append(answer); err != nil {
		return nil, err
	}
	s.question, open.answer = nil, answer
	return open, nil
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
