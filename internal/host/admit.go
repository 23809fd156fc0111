package host

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// The limits of a message.
const (
	MaxPrompt = 4 << 20
	maxKey    = 256
)

// Submit admits a message from outside the terminal, wherever the session is owned.
func (h *Host) Submit(ctx context.Context, id string, msg wire.Message) (wire.Receipt, error) {
	var receipt wire.Receipt
	err := h.route(ctx, id, func(s *Session) (err error) {
		switch {
		case h.options.Kind == Headless:
			return wire.Errorf(wire.Busy, "session %s takes no message from another process now", id)
		case len(msg.Flags) > 0:
			return wire.Errorf(wire.Conflict, "session %s is open in another process, which runs it under its own model and rules: leave out %s",
				id, strings.Join(msg.Flags, " and "))
		}
		receipt, err = s.Submit(msg)
		return err
	}, func(owner wire.Client) error {
		if msg.Key == "" {
			msg.Key = transcript.NewID()
		}
		return owner.Call(ctx, http.MethodPost, "/peer/sessions/"+id+"/messages", msg, &receipt)
	})
	return receipt, err
}

// Submit commits a message and then runs it or, if the session is busy, queues
// it. A message whose key has been used gets the first one's receipt.
func (s *Session) Submit(msg wire.Message) (wire.Receipt, error) {
	// A retry finds its uploads used up, so a refusal counts only once the key is known to be new.
	attachments, refusal := s.vet(&msg)
	files, blobs := store.Attach(attachments)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.runnable(), s.hears(msg.Source)); err != nil {
		return wire.Receipt{}, err
	}
	if s.isOutside() {
		if err := s.welcome(msg.Params); err != nil {
			return wire.Receipt{}, err
		}
	}
	if first, err := s.journal.ByKey(msg.Key); err != nil {
		return wire.Receipt{}, err
	} else if first.Seq != 0 {
		return s.repeat(first, msg)
	}
	if refusal != nil {
		return wire.Receipt{}, refusal
	}
	user := transcript.User{Text: msg.Text, Files: files, Source: msg.Source, Key: msg.Key, Uploads: msg.Uploads}
	receipt, err := s.admit(user, s.journal.Append, blobs...)
	if err == nil {
		s.unstage(msg.Uploads)
	}
	return receipt, err
}

// Say admits a message typed at the terminal. If the session is busy, it waits for the run's end.
func (s *Session) Say(text string) error { return s.say(transcript.User{Text: text}) }

// Steer is Say for a message that joins a run at its next tool boundary.
func (s *Session) Steer(text string) error { return s.say(transcript.User{Text: text, Steers: true}) }

// Shell is Say for a command, whose output enters the conversation. Only the
// terminal offers it, since it needs no approval.
func (s *Session) Shell(command string) error {
	if strings.TrimSpace(command) == "" {
		return wire.Errorf(wire.BadRequest, "give a command after the !")
	}
	return s.say(transcript.User{Text: "!" + command, Shell: true})
}

// say takes the draft's files along. The draft is cleared in the same commit, so
// that after a crash the text is in exactly one of the two.
func (s *Session) say(user transcript.User) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	draft := s.Draft()
	user.Files, user.Source = s.journal.Attached(), transcript.FromTerminal
	if err := cmp.Or(s.hears(user.Source), checkText(user.Text, len(user.Files) > 0), s.runnable(), s.takes(len(user.Files))); err != nil {
		return err
	}
	s.mode.settle()
	_, err := s.admit(user,
		func(body transcript.Body, _ ...store.Blob) (transcript.Event, error) {
			return s.journal.AppendDraft(body, draft)
		})
	return err
}

// committer commits a message's first record.
type committer func(transcript.Body, ...store.Blob) (transcript.Event, error)

// admit runs or queues a checked message. It is called with s.mu held.
func (s *Session) admit(user transcript.User, commit committer, blobs ...store.Blob) (wire.Receipt, error) {
	user.ID = transcript.NewID()
	take := s.enqueue
	if s.work == nil {
		take = s.start
	}
	seq, err := take(user, commit, blobs...)
	return wire.Receipt{MessageID: user.ID, Seq: seq}, err
}

// CheckContent refuses a message or a delivery that is empty or past a limit.
func CheckContent(text, key string, files []media.File, limits media.Limits) error {
	if len(key) > maxKey {
		return wire.Errorf(wire.BadRequest, "a retry key has at most %d bytes", maxKey)
	}
	return cmp.Or(checkText(text, len(files) > 0), limits.Check(files))
}

func checkText(text string, hasFiles bool) error {
	switch {
	case len(text) > MaxPrompt:
		return wire.Errorf(wire.TooLarge, "the text is larger than %s: put it in a file and name that", media.Size(MaxPrompt))
	case strings.TrimSpace(text) == "" && !hasFiles:
		return wire.Errorf(wire.BadRequest, "there is nothing to send: give some text or a file")
	}
	return nil
}

// vet adds a message's uploads to its files, checks it, and sizes them for the model.
func (s *Session) vet(msg *wire.Message) ([]media.Attachment, error) {
	uploads, err := s.staged(msg.Uploads)
	if err != nil {
		return nil, err
	}
	msg.Files = slices.Concat(msg.Files, uploads)
	if err := CheckContent(msg.Text, msg.Key, msg.Files, media.Model); err != nil {
		return nil, err
	}
	return s.size(msg.Files)
}

// repeat answers a message whose key the record first has used. If that one is
// paused in the queue of a session that nobody attends, the retry runs it.
func (s *Session) repeat(first transcript.Event, msg wire.Message) (wire.Receipt, error) {
	var original transcript.User
	msg.Text = s.journal.Conceal(msg.Text)
	switch body := first.Body.(type) {
	case transcript.User:
		original = body
	case transcript.Queued:
		original = transcript.User(body)
	}
	sameUploads := len(msg.Uploads) > 0 && slices.Equal(original.Uploads, msg.Uploads) && sameContent(original.Text, nil, msg.Text, nil)
	sameFiles := len(msg.Files) >= len(msg.Uploads) && sameContent(original.Text, original.Files, msg.Text, msg.Files)
	if original.ID == "" || !sameUploads && !sameFiles && !s.isOutside() {
		return wire.Receipt{}, keyReused(msg.Key)
	}
	receipt := wire.Receipt{MessageID: original.ID, Seq: first.Seq}
	if s.host.options.Kind == Terminal {
		return receipt, nil
	}
	s.ready[original.ID] = true
	return receipt, s.next()
}

func sameContent(storedText string, stored []transcript.File, text string, files []media.File) bool {
	// The journal is JSON, which has replaced each byte that was not UTF-8.
	return storedText == string([]rune(text)) && slices.EqualFunc(stored, files, func(ref transcript.File, file media.File) bool {
		return ref.Name == string([]rune(file.Name)) && ref.SHA256 == store.Digest(file.Data)
	})
}

func keyReused(key string) error {
	return wire.Errorf(wire.Conflict, "the key %q was used with other content: choose a new key", key)
}
