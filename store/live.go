package store

import (
	"errors"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/crash"
	"agent/internal/transcript"
)

// saveDelay is the most that a crash can cost of a reply or a draft.
const saveDelay = 500 * time.Millisecond

// live is the part of a session that is not yet a record.
type live struct {
	reply    *reply
	output   transcript.Output
	draft    string
	folds    [][2]int
	attached []transcript.File
	// Each change counts, so that a save knows whether it is still the latest.
	changes, savedChanges struct{ reply, draft uint64 }
	timer                 *time.Timer
	// unrecorded is an ending that could not be written.
	unrecorded *transcript.Result
}

// reply is one attempt at a reply. Cursors tell attempts apart by address.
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

// StartReply begins a reply by model, in the place of any earlier attempt.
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

// PartialReply returns what there is of a reply that has not been recorded,
// by this process or by one that died.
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
		_ = s.save() // what is unsaved goes with the next commit, which reports its error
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

func (l *live) stopTimer() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

func (l *live) load(tx *bolt.Tx) error {
	bucket := tx.Bucket(liveBucket)
	if stored := bucket.Get(replyKey); stored != nil {
		var partial transcript.Assistant
		if err := getJSON(stored, "the partial reply", &partial); err != nil {
			return err
		}
		l.reply = &reply{model: partial.Model}
		l.reply.text.WriteString(partial.Text)
		for _, block := range partial.Reasoning {
			l.reply.reasoning.WriteString(block.Text)
		}
	}
	if stored := bucket.Get(attachedKey); stored != nil {
		if err := getJSON(stored, "the draft's files", &l.attached); err != nil {
			return err
		}
	}
	if stored := bucket.Get(foldsKey); stored != nil {
		if err := getJSON(stored, "the draft's folds", &l.folds); err != nil {
			return err
		}
	}
	if stored := bucket.Get(draftKey); stored != nil {
		return getJSON(stored, "the draft", &l.draft)
	}
	return nil
}

// snapshot is what a commit has to write of the live state; nil is unchanged.
type snapshot struct {
	reply   *transcript.Assistant
	draft   *string
	folds   [][2]int
	changes struct{ reply, draft uint64 }
}

func (l *live) unsaved(secrets *secrets) snapshot {
	unsaved := snapshot{changes: l.changes}
	if l.reply != nil && l.changes.reply != l.savedChanges.reply {
		unsaved.reply = new(l.reply.record())
	}
	if l.changes.draft != l.savedChanges.draft {
		unsaved.draft, unsaved.folds = new(secrets.conceal(l.draft)), l.folds
	}
	return unsaved
}

func (l *live) saved(s snapshot) { l.savedChanges = s.changes }

func (s snapshot) put(tx *bolt.Tx, info *Info) error {
	var replyErr, draftErr error
	if s.reply != nil {
		replyErr = putJSON(tx.Bucket(liveBucket), replyKey, s.reply)
	}
	if s.draft != nil {
		draftErr = errors.Join(putJSON(tx.Bucket(liveBucket), draftKey, s.draft), putJSON(tx.Bucket(liveBucket), foldsKey, s.folds))
		if *s.draft != "" { // its clearing may be saved after the user has moved to another session
			info.use(false, "", nil)
		}
		info.Provisional = *s.draft == "" && info.LastSeq == 0 && info.Title == "" && tx.Bucket(liveBucket).Get(attachedKey) == nil &&
			!hasPageDraft(tx.DB().Path())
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
