package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() {
	handleCall((*openSession).submit)
	handle((*openSession).say)
	handle((*openSession).shell)
	handleCall((*openSession).deliver)
}

func (s *openSession) submit(ctx context.Context, msg session.Submit) (session.Receipt, error) {
	if len(msg.Flags) > 0 {
		return session.Receipt{}, session.Errorf(session.Conflict,
			"session %s is open in another process, which runs it under its own model and rules: leave out %s", s.id(), strings.Join(msg.Flags, " and "))
	}
	// A retry finds that its uploads are gone, so invalid counts only once the key is known to be new.
	files, blobs, invalid := s.validate(&msg)
	user := transcript.User{Text: msg.Text, Files: files, Source: msg.Source, Key: msg.Key, Uploads: msg.Uploads}
	if invalid == nil {
		var added []store.Blob
		added, invalid = s.expandCommand(ctx, &user)
		blobs = append(blobs, added...)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.checkRunnable(), s.role.checkSource(msg.Source)); err != nil {
		return session.Receipt{}, err
	}
	if s.role.beforeMessage != nil {
		if err := s.role.beforeMessage(msg.Params); err != nil {
			return session.Receipt{}, err
		}
	}
	switch first, err := s.journal.ByKey(msg.Key); {
	case err != nil:
		return session.Receipt{}, err
	case first.Seq != 0:
		return s.answerRetry(first, msg)
	case invalid != nil:
		return session.Receipt{}, invalid
	}
	receipt, err := s.runOrQueue(user, s.journal.Append, blobs...)
	if err == nil {
		s.deleteUploads(msg.Uploads)
	}
	return receipt, err
}

func (s *openSession) say(ctx context.Context, command session.Say) error {
	user := transcript.User{Text: command.Text, Steers: command.Steers}
	blobs, err := s.expandCommand(ctx, &user)
	if err != nil {
		return err
	}
	return s.sendDraft(user, blobs...)
}

func (s *openSession) shell(_ context.Context, command session.Shell) error {
	if strings.TrimSpace(command.Command) == "" {
		return session.Errorf(session.BadRequest, "give a command after the !")
	}
	return s.sendDraft(transcript.User{Text: "!" + command.Command, Shell: true})
}

// sendDraft sends a message with the draft's files. One commit records the message and
// clears the draft, so that after a crash the text is in exactly one of the two.
func (s *openSession) sendDraft(user transcript.User, blobs ...store.Blob) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	draft := s.journal.Draft()
	attached := s.journal.Attached()
	user.Files, user.Source = slices.Concat(attached, user.Files), transcript.FromTerminal
	err := cmp.Or(s.role.fromUser, session.CheckText(user.Text, len(user.Files) > 0), s.checkRunnable(), s.checkFileCount(len(attached)))
	if err != nil {
		return err
	}
	s.mode.settle()
	_, err = s.runOrQueue(user, func(body transcript.Body, _ ...store.Blob) (transcript.Event, error) {
		return s.journal.AppendDraft(body, draft, blobs...)
	})
	return err
}

// committer commits a message's first record.
type committer func(transcript.Body, ...store.Blob) (transcript.Event, error)

// runOrQueue takes a message that has been checked. It is called with s.mu held.
func (s *openSession) runOrQueue(user transcript.User, commit committer, blobs ...store.Blob) (session.Receipt, error) {
	user.ID = transcript.NewID()
	accept := s.enqueue
	if s.work == nil {
		accept = s.startRun
	}
	seq, err := accept(user, commit, blobs...)
	return session.Receipt{MessageID: user.ID, Seq: seq}, err
}

// validate adds a message's uploads to its files, checks the message, and prepares the files.
func (s *openSession) validate(msg *session.Submit) ([]transcript.File, []store.Blob, error) {
	uploads, err := s.readUploads(msg.Uploads)
	if err != nil {
		return nil, nil, err
	}
	msg.Files = slices.Concat(msg.Files, uploads)
	if err := cmp.Or(session.CheckContent(msg.Text, msg.Key, msg.Files, media.Model), s.checkFileCount(len(msg.Files))); err != nil {
		return nil, nil, err
	}
	return prepareFiles(msg.Files)
}

// answerRetry answers a message whose key was used by the record first. If the original message
// is paused in the queue, and no terminal is there to resume it, the retry runs it.
func (s *openSession) answerRetry(first transcript.Event, msg session.Submit) (session.Receipt, error) {
	original, text := messageOf(first), s.journal.Conceal(msg.Text)
	if original.Slash != nil { // the command's own files follow the sender's
		original.Files = original.Files[:min(len(original.Files), len(msg.Files))]
	}
	sameUploads := len(msg.Uploads) > 0 && slices.Equal(original.Uploads, msg.Uploads) && sameContent(original.Typed(), nil, text, nil)
	sameFiles := len(msg.Files) >= len(msg.Uploads) && sameContent(original.Typed(), original.Files, text, msg.Files)
	if original.ID == "" || s.role.checksRetries && !sameUploads && !sameFiles {
		return session.Receipt{}, keyReused(msg.Key)
	}
	receipt := session.Receipt{MessageID: original.ID, Seq: first.Seq}
	if s.inTerminal() {
		return receipt, nil
	}
	return receipt, s.resumeQueue(original.ID)
}

// messageOf returns the message that a User or a Queued record holds, and zero for any other record.
func messageOf(e transcript.Event) transcript.User {
	if queued, ok := e.Body.(transcript.Queued); ok {
		return transcript.User(queued)
	}
	user, _ := e.Body.(transcript.User)
	return user
}

func (s *openSession) deliver(ctx context.Context, parcel session.Deliver) (transcript.Event, error) {
	if err := session.CheckContent(parcel.Text, parcel.Key, parcel.Files, media.Delivery); err != nil {
		return transcript.Event{}, err
	}
	parcel = parcel.WithKey() // the key finds the delivery's record afterwards
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.checkWritable(), s.role.fromUser); err != nil {
		return transcript.Event{}, err
	}
	first, err := s.journal.ByKey(parcel.Key)
	if err != nil {
		return first, err
	}
	if first.Seq != 0 {
		if d, ok := first.Body.(transcript.Delivery); !ok || !sameContent(d.Text, d.Files, s.journal.Conceal(parcel.Text), parcel.Files) {
			return transcript.Event{}, keyReused(parcel.Key)
		}
		return first, nil
	}
	_, err = channel.Web(s.journal).Send(ctx, channel.Message{
		Request: channel.Request{Text: parcel.Text, Destination: s.id()},
		Files:   parcel.Files, Key: parcel.Key,
		Origin: transcript.Origin{Kind: transcript.ByScript, Session: s.id()},
	})
	if err != nil {
		return transcript.Event{}, err
	}
	return s.journal.ByKey(parcel.Key)
}

func sameContent(storedText string, stored []transcript.File, text string, files []media.File) bool {
	// The journal is JSON, which has replaced each byte that was not UTF-8.
	return storedText == string([]rune(text)) && slices.EqualFunc(stored, files, func(ref transcript.File, file media.File) bool {
		return ref.Name == string([]rune(file.Name)) && ref.SHA256 == store.Digest(file.Data)
	})
}

func keyReused(key string) error {
	return session.Errorf(session.Conflict, "the key %q was used with other content: choose a new key", key)
}
