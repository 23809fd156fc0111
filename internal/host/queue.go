package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

// The journal holds the queue, and a Notice in it records each pause and each resume.
// readQueue reads both back, and is how all other code learns which messages may run.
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

// pauses is a fold of the journal's pauses and resumes, up to the record numbered through.
// The zero value has not started. A fold starts with every queued message paused, because
// a session that was left with no owner runs nothing until somebody resumes it.
type pauses struct {
	byMessage map[string]bool
	through   uint64
}

// readQueue returns the IDs of the queued messages that may run and of those that are paused, oldest first.
func (s *openSession) readQueue() (ready, paused []string, err error) {
	ids, err := s.journal.QueueIDs()
	if err != nil {
		return nil, nil, err
	}
	if s.pauses.byMessage == nil || len(ids) == 0 { // no earlier record matters to an empty queue
		s.pauses = pauses{map[string]bool{}, s.info().LastSeq}
		s.pauses.set(ids, true)
		return nil, ids, nil
	}
	records, head, err := s.journal.RecordsOf("", s.pauses.through)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range records {
		if notice, _ := e.Body.(transcript.Notice); notice.Queue != nil {
			s.pauses.set(notice.Queue.Paused, true)
			s.pauses.set(notice.Queue.Resumed, false)
		}
	}
	s.pauses.through = head
	for _, id := range ids {
		if !s.pauses.byMessage[id] {
			ready = append(ready, id)
		}
	}
	return ready, slices.DeleteFunc(ids, func(id string) bool { return !s.pauses.byMessage[id] }), nil
}

func (p pauses) set(messageIDs []string, paused bool) {
	for _, id := range messageIDs {
		p.byMessage[id] = paused
	}
}

// enqueue commits a message to the back of the queue, and returns that record's number.
func (s *openSession) enqueue(msg transcript.User, commit committer, blobs ...store.Blob) (uint64, error) {
	ready, paused, err := s.readQueue()
	if err != nil {
		return 0, err
	}
	if len(ready)+len(paused) >= maxQueue {
		return 0, session.Errorf(session.QueueFull, "the queue already holds %d messages: wait for some to run", maxQueue)
	}
	queued, err := commit(transcript.Queued(msg), blobs...)
	if errors.Is(err, store.ErrUncertain) {
		s.pauses.byMessage[msg.ID] = true // the message may be stored, but its sender is told that it failed
	}
	s.maySteer = s.maySteer || msg.Steers
	return queued.Seq, err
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
	if s.work != nil {
		return nil
	}
	ready, _, err := s.readQueue()
	if len(ready) == 0 {
		return err
	}
	msg, err := s.findQueued(ready[0])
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
	ready, _, err := s.readQueue()
	if err != nil {
		return err
	}
	for _, id := range ready {
		msg, err := s.findQueued(id)
		if err == nil && msg.Steers && !transcript.User(msg).IsReview() { // A review needs a read-only run of its own.
			s.markPlanning((*transcript.User)(&msg))
			_, err = s.journal.Append(transcript.Steer(msg))
		}
		if err != nil {
			return err
		}
	}
	s.maySteer = false
	return nil
}

// pauseQueue keeps every queued message from running until it is resumed.
func (s *openSession) pauseQueue() {
	ready, _, err := s.readQueue()
	if len(ready) > 0 {
		_, err = s.journal.Append(transcript.Notice{Queue: &transcript.QueueChange{Paused: ready}})
	}
	if err != nil {
		s.pauses = pauses{} // starting the fold again pauses the queue, even on a full disk
	}
}

// resumeQueue lets a paused message run, or all of them if messageID is empty.
func (s *openSession) resumeQueue(messageID string) error {
	_, paused, err := s.readQueue()
	if err != nil {
		return err
	}
	paused = slices.DeleteFunc(paused, func(id string) bool { return messageID != "" && id != messageID })
	if len(paused) > 0 {
		if err := s.checkRunnable(); err != nil {
			return err
		}
		s.maySteer = true
		if _, err := s.journal.Append(transcript.Notice{Queue: &transcript.QueueChange{Resumed: paused}}); err != nil {
			return err
		}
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
	return s.resumeQueue("")
}

func (s *openSession) readPaused(context.Context, session.ReadPaused) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, paused, err := s.readQueue()
	return paused, err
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
	text := draftText(transcript.User(msg))
	return text, s.journal.TakeBack(msg.ID, text, slices.Concat(s.journal.Attached(), files), blobs...)
}

// draftText returns the text with which a message goes back to a draft.
func draftText(message transcript.User) string {
	text := message.Typed()
	if !message.Shell && strings.HasPrefix(text, "!") {
		return " " + text // a message must not come back as a command
	}
	return text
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
