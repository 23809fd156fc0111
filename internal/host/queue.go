package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// The queue is in the journal, and a Notice records each time that messages are paused
// or resumed. openSession.ready is the owner's copy of that state. It is empty when the
// session is opened, because a session with no owner has its whole queue paused.
//
// Here the handlers and steer take s.mu. The other methods are called with s.mu held.

func init() {
	handle((*openSession).resume)
	handle((*openSession).withdraw)
	handle((*openSession).requeue)
	handleCall((*openSession).takeBack)
	handleCall((*openSession).readPaused)
}

const maxQueue = 100

// enqueue commits a message to the back of the queue, and returns that record's number.
func (s *openSession) enqueue(msg transcript.User, commit committer, blobs ...store.Blob) (uint64, error) {
	ids, err := s.journal.QueueIDs()
	if err != nil {
		return 0, err
	}
	if len(ids) >= maxQueue {
		return 0, session.Errorf(session.QueueFull, "the queue already holds %d messages: wait for some to run", maxQueue)
	}
	queued, err := commit(transcript.Queued(msg), blobs...)
	if err != nil {
		return 0, err
	}
	s.ready[msg.ID], s.maySteer = true, s.maySteer || msg.Steers
	return queued.Seq, nil
}

func (s *openSession) findQueued(messageID string) (transcript.Queued, error) {
	msg, err := s.journal.Queued(messageID)
	if errors.Is(err, store.ErrNotFound) {
		err = session.Errorf(session.NotFound, "that message is no longer in the queue")
	}
	return msg, err
}

// startNext starts the oldest queued message that is not paused, if the session is free.
func (s *openSession) startNext() error {
	if s.work != nil || len(s.ready) == 0 {
		return nil
	}
	ids, err := s.journal.QueueIDs()
	at := slices.IndexFunc(ids, func(id string) bool { return s.ready[id] })
	if err != nil || at < 0 {
		return err
	}
	msg, err := s.findQueued(ids[at])
	if err == nil {
		_, err = s.startRun(transcript.User(msg), s.journal.Append)
	}
	return err
}

// steer moves the queued messages that may join the run into that run.
func (s *openSession) steer(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.maySteer || ctx.Err() != nil {
		return nil
	}
	queue, err := s.journal.Queue()
	for _, e := range queue {
		if msg := transcript.Steer(e.Body.(transcript.Queued)); msg.Steers && s.ready[msg.ID] && err == nil {
			delete(s.ready, msg.ID)
			msg.Planning = s.currentMode() == policy.Planning
			_, err = s.journal.Append(msg)
		}
	}
	s.maySteer = err != nil
	return err
}

// pauseQueue keeps every queued message from running until it is resumed.
func (s *openSession) pauseQueue() {
	if len(s.ready) > 0 {
		_, _ = s.journal.Append(transcript.Notice{Queue: &transcript.QueueChange{Paused: slices.Sorted(maps.Keys(s.ready))}}) // on a full disk the queue still pauses
		clear(s.ready)
	}
}

func (s *openSession) pausedIDs() ([]string, error) {
	ids, err := s.journal.QueueIDs()
	return slices.DeleteFunc(ids, func(id string) bool { return s.ready[id] }), err
}

func (s *openSession) resumeQueue() error { return s.resumeWhere(func(string) bool { return true }) }

// resumeWhere lets the wanted ones among the paused messages run.
func (s *openSession) resumeWhere(wanted func(messageID string) bool) error {
	ids, err := s.pausedIDs()
	ids = slices.DeleteFunc(ids, func(id string) bool { return !wanted(id) })
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := s.checkRunnable(); err != nil {
		return err
	}
	if _, err := s.journal.Append(transcript.Notice{Queue: &transcript.QueueChange{Resumed: ids}}); err != nil {
		return err
	}
	for _, id := range ids {
		s.ready[id], s.maySteer = true, true
	}
	err = s.startNext()
	if err != nil {
		s.pauseQueue()
	}
	return err
}

func (s *openSession) resume(context.Context, session.Resume) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resumeQueue()
}

func (s *openSession) readPaused(context.Context, session.ReadPaused) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pausedIDs()
}

func (s *openSession) withdraw(_ context.Context, command session.Withdraw) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dequeue(command.MessageID)
}

func (s *openSession) dequeue(messageID string) error {
	if _, err := s.findQueued(messageID); err != nil {
		return err
	}
	delete(s.ready, messageID)
	_, err := s.journal.Append(transcript.Withdrawn{ID: messageID})
	return err
}

func (s *openSession) takeBack(_ context.Context, command session.TakeBack) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	msg, err := s.findEditable(command.MessageID)
	if err != nil {
		return "", err
	}
	if err := s.checkFileCount(len(s.journal.Attached()) + len(msg.Files)); err != nil {
		return "", err
	}
	files, blobs, err := s.copyFiles(msg.Files)
	if err != nil {
		return "", err
	}
	if !msg.Shell && strings.HasPrefix(msg.Text, "!") {
		msg.Text = " " + msg.Text // a message must not come back as a command
	}
	if err := s.journal.TakeBack(msg.ID, msg.Text, slices.Concat(s.journal.Attached(), files), blobs...); err != nil {
		return "", err
	}
	delete(s.ready, msg.ID)
	return msg.Text, nil
}

func (s *openSession) requeue(_ context.Context, command session.Requeue) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	msg, err := s.findEditable(command.MessageID)
	if err != nil {
		return err
	}
	if msg.Shell {
		return session.Errorf(session.Conflict, "a command always waits for the run's end")
	}
	msg.Steers, s.maySteer = command.Steers, s.maySteer || command.Steers
	_, err = s.journal.Append(msg)
	return err
}

// findEditable finds a queued message that was typed at the terminal. Any other
// must stay as it is, since its sender is waiting for the run of exactly that message.
func (s *openSession) findEditable(messageID string) (transcript.Queued, error) {
	msg, err := s.findQueued(messageID)
	if err == nil && msg.Source != transcript.FromTerminal {
		err = session.Errorf(session.Conflict, "that message was not typed here: it can only be withdrawn")
	}
	return msg, err
}
