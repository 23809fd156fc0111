package store

import (
	"cmp"
	"errors"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/crash"
	"agent/internal/transcript"
)

// saveDelay is how long a reply or a draft can stay unsaved, and so the most that a crash can lose.
const saveDelay = 500 * time.Millisecond

// live is the part of a session that is not yet a record.
type live struct {
	reply    *reply
	output   transcript.Output
	draft    string
	folds    [][2]int
	attached []transcript.File
	// changes counts the changes so far, and savedChanges those that are on disk.
	changes, savedChanges struct{ reply, draft uint64 }
	timer                 *time.Timer
	// unrecorded is a run's result that could not be committed. See Announce.
	unrecorded *transcript.Result
}

// reply is one attempt at a reply. A Cursor tells attempts apart by comparing pointers.
type reply struct {
	model           string
	text, reasoning strings.Builder
}

func (r *reply) record() transcript.Assistant {
	partial := transcript.Assistant{Model: r.model, Text: r.text.String(), Interrupted: true}
	if r.reasoning.Len() > 0 {
		partial.Reasoning = []transcript.Reasoning{{Text: r.reasoning.String()}}
	}
	return partial
}

// StartReply begins a reply from the named model, and discards any earlier attempt.
func (s *Session) StartReply(model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live.reply != nil {
		s.live.changes.reply++
	}
	s.live.reply = &reply{model: model}
	s.wakeReaders()
}

// Stream extends the reply. It never waits for the disk or for a reader.
func (s *Session) Stream(delta transcript.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live.reply.text.WriteString(delta.Text)
	s.live.reply.reasoning.WriteString(delta.Reasoning)
	s.live.changes.reply++
	s.saveSoon()
	s.wakeReaders()
}

// ShowOutput tells readers what a running call has printed. It is never saved.
func (s *Session) ShowOutput(call transcript.Anchor, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live.output = transcript.Output{Anchor: call, Text: s.secrets.conceal(text)}
	s.wakeReaders()
}

// PartialReply returns the reply that was being streamed and has no record
// yet. It may have been left by a process that died.
func (s *Session) PartialReply() (transcript.Assistant, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live.reply == nil {
		return transcript.Assistant{}, false
	}
	partial := s.live.reply.record()
	return partial, partial.Text != "" || len(partial.Reasoning) > 0
}

// Announce gives readers a result that Append could not write, so that they
// stop waiting. It has no sequence number, and lasts until a run starts or ends.
func (s *Session) Announce(result transcript.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live.unrecorded = &result
	s.wakeReaders()
}

func (s *Session) saveSoon() {
	if s.live.timer != nil {
		return
	}
	s.live.timer = time.AfterFunc(saveDelay, func() {
		defer crash.Guard()
		s.mu.Lock()
		s.live.timer = nil
		s.mu.Unlock()
		_ = s.save() // If this fails, the next commit tries again and reports the error.
	})
}

func (s *Session) save() error {
	s.mu.Lock()
	clean := s.live.changes == s.live.savedChanges
	s.mu.Unlock()
	if clean {
		return nil
	}
	return s.commit(func(*bolt.Tx, *Info) error { return nil }, nil)
}

func (l *live) load(tx *bolt.Tx) error {
	bucket := tx.Bucket(liveBucket)
	get := func(key []byte, what string, value any) error {
		if stored := bucket.Get(key); stored != nil {
			return getJSON(stored, what, value)
		}
		return nil
	}
	var partial *transcript.Assistant
	err := get(replyKey, "the partial reply", &partial)
	if partial != nil {
		l.reply = &reply{model: partial.Model}
		l.reply.text.WriteString(partial.Text)
		for _, block := range partial.Reasoning {
			l.reply.reasoning.WriteString(block.Text)
		}
	}
	return cmp.Or(err, get(attachedKey, "the draft's files", &l.attached), get(foldsKey, "the draft's folds", &l.folds), get(draftKey, "the draft", &l.draft))
}

// unsavedState is the part of the live state that the next commit must write. A nil field is unchanged.
type unsavedState struct {
	reply   *transcript.Assistant
	draft   *string
	folds   [][2]int
	changes struct{ reply, draft uint64 }
}

func (l *live) unsaved(secrets *secrets) unsavedState {
	unsaved := unsavedState{changes: l.changes}
	if l.reply != nil && l.changes.reply != l.savedChanges.reply {
		unsaved.reply = new(l.reply.record())
	}
	if l.changes.draft != l.savedChanges.draft {
		unsaved.draft, unsaved.folds = new(secrets.conceal(l.draft)), l.folds
	}
	return unsaved
}

func (s unsavedState) put(tx *bolt.Tx, info *Info) error {
	var replyErr, draftErr error
	if s.reply != nil {
		replyErr = putJSON(tx.Bucket(liveBucket), replyKey, s.reply)
	}
	if s.draft != nil {
		draftErr = errors.Join(putJSON(tx.Bucket(liveBucket), draftKey, s.draft), putJSON(tx.Bucket(liveBucket), foldsKey, s.folds))
		if *s.draft != "" { // Clearing is not a use: it may be saved after the user has moved to another session.
			info.markUsed(false, "", nil)
		}
		info.Provisional = *s.draft == "" && info.LastSeq == 0 && info.Title == "" && tx.Bucket(liveBucket).Get(attachedKey) == nil &&
			!exists(sibling(tx.DB().Path(), pageDraftExt))
	}
	return errors.Join(replyErr, draftErr)
}

// recorded drops what a new record has made obsolete.
func (l *live) recorded(e transcript.Event) {
	switch e.Body.(type) {
	case transcript.User, transcript.Result:
		l.unrecorded = nil
	case transcript.ToolResult:
		l.output = transcript.Output{}
	}
	if endsReply(e) {
		l.reply = nil
	}
}

func endsReply(e transcript.Event) bool {
	switch e.Body.(type) {
	case transcript.Assistant, transcript.Result:
		return e.Actor == ""
	}
	return false
}
