package host

import (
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
	maxQueue  = 100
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
	return s.admit(msg, s.journal.Append)
}

// committer commits a message's first record.
type committer func(transcript.Body, ...store.Blob) (transcript.Event, error)

func (s *Session) admit(msg wire.Message, commit committer) (wire.Receipt, error) {
	attachments, err := s.vet(msg)
	if err != nil {
		return wire.Receipt{}, err
	}
	files, blobs := store.Attach(attachments)
	user := transcript.User{ID: transcript.NewID(), Text: msg.Text, Files: files, Source: msg.Source, Key: msg.Key}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.runnable(); err != nil {
		return wire.Receipt{}, err
	}
	if first, err := s.journal.ByKey(msg.Key); err != nil {
		return wire.Receipt{}, err
	} else if first.Seq != 0 {
		return s.repeat(first, msg)
	}
	if s.work == nil {
		start, err := s.start(user, commit, blobs...)
		return wire.Receipt{MessageID: user.ID, Seq: start}, err
	}

	if queue, err := s.journal.Queue(); err != nil {
		return wire.Receipt{}, err
	} else if len(queue) >= maxQueue {
		return wire.Receipt{}, wire.Errorf(wire.QueueFull, "the queue already holds %d messages: wait for some to run", maxQueue)
	}
	queued, err := commit(transcript.Queued(user), blobs...)
	if err != nil {
		return wire.Receipt{}, err
	}
	s.unpause(user.ID)
	return wire.Receipt{MessageID: user.ID, Seq: queued.Seq}, nil
}

// CheckContent refuses a message or a delivery that is empty or past a limit.
func CheckContent(text, key string, files []media.File, limits media.Limits) error {
	switch {
	case len(text) > MaxPrompt:
		return wire.Errorf(wire.TooLarge, "the text is larger than %s: put it in a file and name that", media.Size(MaxPrompt))
	case len(key) > maxKey:
		return wire.Errorf(wire.BadRequest, "a retry key has at most %d bytes", maxKey)
	case strings.TrimSpace(text) == "" && len(files) == 0:
		return wire.Errorf(wire.BadRequest, "there is nothing to send: give some text or a file")
	}
	return limits.Check(files)
}

// vet checks a message, and sizes its files for the model.
func (s *Session) vet(msg wire.Message) ([]media.Attachment, error) {
	if err := CheckContent(msg.Text, msg.Key, msg.Files, media.Model); err != nil {
		return nil, err
	}
	var attachments []media.Attachment
	for _, file := range msg.Files {
		if agent, err := s.host.options.Agent(); err == nil && !agent.Images {
			return nil, wire.Errorf(wire.Unsupported, "%s takes no images or PDFs: leave out %s, or choose another model", agent.Name, file.Name)
		}
		attachment, err := media.Attach(file)
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

// repeat answers a message whose key the record first has used. If that one is
// paused in the queue of a session that nobody attends, the retry runs it.
func (s *Session) repeat(first transcript.Event, msg wire.Message) (wire.Receipt, error) {
	var original transcript.User
	switch body := first.Body.(type) {
	case transcript.User:
		original = body
	case transcript.Queued:
		original = transcript.User(body)
	}
	if original.ID == "" || !sameContent(original.Text, original.Files, msg.Text, msg.Files) {
		return wire.Receipt{}, keyReused(msg.Key)
	}
	receipt := wire.Receipt{MessageID: original.ID, Seq: first.Seq}
	if s.host.options.Kind == Terminal {
		return receipt, nil
	}
	s.unpause(original.ID)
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
