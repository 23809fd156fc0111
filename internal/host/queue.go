package host

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// The queue is in the journal. Only which of its messages are not paused is in
// memory, so a restart pauses them all. What is unexported here is called with
// s.mu held, but for steer.

const maxQueue = 100

// enqueue commits a message to the back of the queue, and returns that record's number.
func (s *Session) enqueue(msg transcript.User, commit committer, blobs ...store.Blob) (uint64, error) {
	if ids, err := s.journal.QueueIDs(); err != nil {
		return 0, err
	} else if len(ids) >= maxQueue {
		return 0, wire.Errorf(wire.QueueFull, "the queue already holds %d messages: wait for some to run", maxQueue)
	}
	queued, err := commit(transcript.Queued(msg), blobs...)
	if err != nil {
		return 0, err
	}
	s.ready[msg.ID], s.maySteer = true, s.maySteer || msg.Steers
	return queued.Seq, nil
}

func (s *Session) queued(messageID string) (transcript.Queued, error) {
	msg, err := s.journal.Queued(messageID)
	if errors.Is(err, store.ErrNotFound) {
		err = wire.Errorf(wire.NotFound, "that message is no longer in the queue")
	}
	return msg, err
}

// next starts the oldest queued message that is not paused, if the session is free.
func (s *Session) next() error {
	if s.work != nil || len(s.ready) == 0 {
		return nil
	}
	ids, err := s.journal.QueueIDs()
	if err != nil {
		return err
	}
	for _, id := range ids {
		if s.ready[id] {
			msg, err := s.queued(id)
			if err == nil {
				_, err = s.start(transcript.User(msg), s.journal.Append)
			}
			return err
		}
	}
	return nil
}

// steer moves the queued messages that may join the run into it.
func (s *Session) steer(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.maySteer || ctx.Err() != nil {
		return nil
	}
	queue, err := s.journal.Queue()
	for _, e := range queue {
		if msg := transcript.Steer(e.Body.(transcript.Queued)); msg.Steers && s.ready[msg.ID] && err == nil {
			delete(s.ready, msg.ID)
			msg.Planning = s.Mode() == policy.Planning
			_, err = s.journal.Append(msg)
		}
	}
	s.maySteer = err != nil
	return err
}

// Resume lets a paused queue run.
func (s *Session) Resume() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resume()
}

func (s *Session) resume() error {
	ids, err := s.journal.QueueIDs()
	if err != nil {
		return err
	}
	for _, id := range ids {
		s.ready[id], s.maySteer = true, true
	}
	return s.next()
}

// Resume lets a session's paused queue run, in its owner or else here.
func (h *Host) Resume(ctx context.Context, id string) error {
	return h.route(ctx, id, func(s *Session) error {
		if h.options.Kind == Headless {
			return wire.Errorf(wire.Busy, "session %s takes no message from another process now", id)
		}
		return s.Resume()
	}, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodPost, "/api/sessions/"+id+"/resume", nil, nil)
	})
}

// Withdraw takes a message out of a session's queue, wherever that is owned.
func (h *Host) Withdraw(ctx context.Context, id, messageID string) error {
	return h.route(ctx, id, func(s *Session) error { return s.Withdraw(messageID) }, func(owner wire.Client) error {
		return owner.Call(ctx, http.MethodDelete, "/api/sessions/"+id+"/queue/"+url.PathEscape(messageID), nil, nil)
	})
}

// Withdraw takes a message out of the queue.
func (s *Session) Withdraw(messageID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withdraw(messageID)
}

func (s *Session) withdraw(messageID string) error {
	if _, err := s.queued(messageID); err != nil {
		return err
	}
	delete(s.ready, messageID)
	_, err := s.journal.Append(transcript.Withdrawn{ID: messageID})
	return err
}
