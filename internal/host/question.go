package host

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"

	"agent/internal/channel"
	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

func init() { handle((*openSession).answer) }

// openQuestion is a question that waits for its answer.
type openQuestion struct {
	transcript.Question
	// closed is closed by a reply, after the reply has set answer or dropped.
	closed  chan struct{}
	answer  transcript.Answer
	dropped error
	// over is closed when ask returns.
	over chan struct{}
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

// ask records a question, which is how the views learn of it, and waits for an answer.
func (s *openSession) ask(ctx context.Context, q transcript.Question) (transcript.Answer, error) {
	if q.Recipient == "" && !s.host.options.Attended || s.leaving().Err() != nil {
		return transcript.Answer{}, tool.ErrNobody
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	defer context.AfterFunc(s.leaving(), abandon)()
	if q.Format == transcript.ExternalFormat && q.Server == "" {
		q.Callback = session.Callback(s.id(), rand.Text())
	}
	open := &openQuestion{Question: q, closed: make(chan struct{}), over: make(chan struct{})}
	defer close(open.over)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.awaitNoQuestion(ctx); err != nil {
		return transcript.Answer{}, err
	}
	if _, err := s.journal.Append(q); err != nil {
		return transcript.Answer{}, err
	}
	s.question = open
	if s.role.asksUser {
		titled := q
		titled.Question = s.withTitle(q.Question)
		unlist := s.host.waiting.add(session.Waiting{Question: &titled, QuestionSession: s.id()})
		defer unlist()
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
	if s.leaving().Err() != nil {
		err = tool.ErrNobody
	}
	if q.Server != "" { // The call may go on, so its result cannot be what closes the question in the views.
		_, failure := s.journal.Append(transcript.Answer{ID: q.ID, Answer: []byte("null"), Source: transcript.FromNobody})
		err = errors.Join(err, failure)
	}
	return transcript.Answer{}, err
}

// awaitNoQuestion waits until no question is open, since calls that run in parallel can each ask one.
// It is called with s.mu held, and releases that while it waits.
func (s *openSession) awaitNoQuestion(ctx context.Context) error {
	for s.question != nil && ctx.Err() == nil {
		over := s.question.over
		s.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return ctx.Err()
}

// askVisitor shows a question that has been recorded, and waits until it closes or ctx ends.
func (s *openSession) askVisitor(ctx context.Context, open *openQuestion) error {
	connector := s.workspace.connector(ctx, open.Channel)
	questioner, ok := connector.(channel.Questioner)
	if !ok {
		return fmt.Errorf("%s is not running", open.Channel)
	}
	show := func() error { return questioner.Ask(ctx, s.id(), open.Question) }
	if s.role.recordsOutreach {
		return s.askAndRecord(ctx, connector, open, show)
	}
	if err := show(); err != nil {
		return err
	}
	return open.wait(ctx)
}

// AwaitQuestion returns once a session's question is no longer open, for any reason and
// in any process. The question's record must come later than the sequence number after.
func (h *Host) AwaitQuestion(ctx context.Context, id, questionID string, after uint64) error {
	var asked *transcript.Question
	err := h.Session(id).Follow(ctx, after, func(e transcript.Event) error {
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
			return errStopFollowing
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// answer wakes the run only after the visitor's own session has recorded the answer,
// so that the answer comes before whatever the run sends next.
func (s *openSession) answer(_ context.Context, reply session.Answer) error {
	ended, err := s.commitReply(reply)
	if ended != nil {
		if ended.Recipient != "" && s.role.recordsOutreach {
			s.noteOutcome(ended, reply.Channel != "" && ended.dropped == nil)
		}
		close(ended.closed)
	}
	return err
}

// commitReply returns the question if the reply has ended it. A last try that is invalid ends the question and is an error too.
func (s *openSession) commitReply(reply session.Answer) (*openQuestion, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.question
	if open == nil || !isReplyTo(reply, open.Question) {
		return nil, s.notOpen(reply)
	}
	if reply.Left {
		s.question, open.dropped = nil, errors.New("no answer will come: the visitor has left the conversation")
		return open, nil
	}
	invalid := question.Validate(open.Question, reply.Answer)
	if open.Format == transcript.ExternalFormat && open.Server == "" && reply.Callback == "" {
		invalid = errors.New("this question is answered by opening its link")
	}
	if invalid != nil {
		refusal := session.Errorf(session.BadRequest, "%v", invalid)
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

// isReplyTo reports whether a reply is meant for the question. The user can answer any question,
// but a visitor's reply or a callback must arrive by the channel that asked.
func isReplyTo(reply session.Answer, q transcript.Question) bool {
	if (reply.Channel != "" || reply.Callback != "") && reply.Channel != q.Channel {
		return false
	}
	if reply.Callback != "" {
		return subtle.ConstantTimeCompare([]byte(reply.Callback), []byte(q.Callback)) == 1
	}
	return reply.QuestionID == q.ID
}

// notOpen returns the error for a reply to a question that has closed, or that was never asked.
func (s *openSession) notOpen(reply session.Answer) error {
	asked, err := store.All[transcript.Question](s.journal)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(asked, func(e transcript.Event) bool { return isReplyTo(reply, e.Body.(transcript.Question)) }) {
		return session.Errorf(session.Conflict, "that question has been answered, or is no longer open")
	}
	return session.Errorf(session.NotFound, "there is no such question")
}
