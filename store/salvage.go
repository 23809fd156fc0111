package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

// Salvaged describes a session that Salvage has made.
type Salvaged struct {
	ID string
	// Total is the number of records that the original had, and Read how many of them could be read.
	Read, Total int
	// Lost describes each thing that could not be recovered.
	Lost []string
}

// salvager holds the state of one call of Salvage.
type salvager struct {
	Salvaged
	pages   *pageReader
	journal journal
	// live has the values for the new session's live bucket, except the draft's files, which are in attached.
	live     map[string][]byte
	attached []transcript.File
	// files are those that can be read, by ID.
	files map[string]transcript.File
}

// Salvage copies all that can be read of a session's file, or of a backup, into a new
// session. The new session is in the original's workspace or, for a backup, in this one.
// Salvage only reads the file, and does not take its lock.
func (st *Store) Salvage(path string) (Salvaged, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Salvaged{}, err
	}
	r := &salvager{Salvaged: Salvaged{ID: transcript.NewID()}, pages: newPageReader(data), files: map[string]transcript.File{}}
	original, err := r.recoverInfo(path)
	if err == nil {
		r.journal, err = r.pages.records(original.LastSeq)
	}
	if err != nil {
		return Salvaged{}, withPath(path, err)
	}
	r.reportRecords()
	r.readLive()
	if r.Read == 0 && len(r.live) == 0 && len(r.attached) == 0 {
		return Salvaged{}, fmt.Errorf("nothing in %s can be read: import a backup, if you have one", path)
	}
	r.repair()

	target := st
	if home := New(filepath.Dir(st.root), original.Workspace); home.dir == filepath.Dir(path) {
		target = home
	}
	now := time.Now().UTC()
	info := Info{ID: r.ID, Title: original.Title, Workspace: target.workspace, Created: cmp.Or(original.Created, now), Used: now}
	info.Scripted = original.Scripted && original.Attended.IsZero()
	if _, err := target.install(func(path string) (string, error) { return r.ID, r.write(path, info) }); err != nil {
		return Salvaged{}, fmt.Errorf("cannot create a session: %w", err)
	}
	if isJournal(path) && copyPageDraft(path, filepath.Join(target.dir, r.ID+journalExt)) != nil {
		r.noteLost("the page's unsent draft, which stays with the original")
	}
	if from := sibling(path, commentsExt); isJournal(path) && exists(from) && os.Link(from, filepath.Join(target.dir, r.ID+commentsExt)) != nil {
		r.noteLost("the unsent comments, which stay with the original")
	}
	return r.Salvaged, nil
}

// copyPageDraft copies the page's draft and its uploads between the sessions at two paths.
func copyPageDraft(from, to string) error {
	draft, err := readPageDraft(from)
	if err != nil || draft.Empty() {
		return err
	}
	for _, upload := range draft.Attachments {
		name := func(journal string) string {
			return filepath.Join(filepath.Dir(journal), uploadsFolder, IDOf(journal)+"-"+filepath.Base(upload.ID))
		}
		err = errors.Join(err, os.Link(name(from), name(to)))
	}
	return errors.Join(err, os.Link(sibling(from, pageDraftExt), sibling(to, pageDraftExt)))
}

func (r *salvager) noteLost(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(r.Lost, what) {
		r.Lost = append(r.Lost, what)
	}
}

// recoverInfo returns the session's Info from the file, or else from its sidecar, or else zero.
func (r *salvager) recoverInfo(path string) (Info, error) {
	meta, _, _ := r.pages.bucket(metaBucket)
	if err, tooNew := errors.AsType[*NewerError](sessionLayout.checkFormat(meta[string(formatKey)])); tooNew {
		return Info{}, err
	}
	sidecar, _ := readSidecar(path)
	var info Info
	if getJSON(meta[string(infoKey)], "", &info) != nil {
		return sidecar, nil
	}
	info.LastSeq = max(info.LastSeq, sidecar.LastSeq)
	return info, nil
}

// reportRecords counts the records, and names each gap.
func (r *salvager) reportRecords() {
	consequences := map[string]string{
		transcript.Rewind{}.Type():     ", so what it undid is part of the conversation again",
		transcript.Compaction{}.Type(): ", so the model gets what it had summarised",
		transcript.Setting{}.Type():    ", so check the session's model, profile and mode",
	}
	r.Total = len(r.journal)
	for rest := r.journal; len(rest) > 0; {
		gap := slices.IndexFunc(rest, func(s *slot) bool { return !s.lost })
		if gap < 0 {
			gap = len(rest)
		}
		switch first := rest[0]; gap {
		case 0:
			r.Read++
		case 1:
			r.noteLost("record %d (%s)%s", first.Seq, cmp.Or(first.lostType, "type unknown"), consequences[first.lostType])
		default:
			r.noteLost("records %d to %d", first.Seq, rest[gap-1].Seq)
		}
		rest = rest[max(gap, 1):]
	}
	if !r.pages.rootIsCurrent {
		r.noteLost("the file's table of contents, so its last changes may be missing")
	}
}

// readLive recovers the draft, its files and the partial reply.
func (r *salvager) readLive() {
	values, _, current := r.pages.bucket(liveBucket)
	if !current {
		delete(values, string(replyKey)) // A partial reply from an earlier commit may have been recorded since.
		r.noteLost("the last state of the unsent draft, which may be missing or older")
	}
	names := map[string]string{
		string(draftKey): "the unsent draft", string(foldsKey): "the folding of the draft's pastes",
		string(replyKey): "an unfinished reply", string(attachedKey): "the list of the draft's files",
	}
	r.live = map[string][]byte{}
	for key, stored := range values {
		switch {
		case !checksumOK(stored) || names[key] == "":
			r.noteLost("%s", cmp.Or(names[key], "a part of the unsent draft"))
		case key != string(attachedKey):
			r.live[key] = stored
		case getJSON(stored, "", &r.attached) == nil:
			r.attached, _ = r.recoverFiles(r.attached, "")
		}
	}
}

// repair makes the records into a journal that can be shown and continued.
func (r *salvager) repair() {
	if rules := r.journal.dropDoubtfulGrants(); len(rules) > 0 {
		r.noteLost("the session's permission for %s, which you may have revoked", strings.Join(rules, ", "))
	}
	waiting, _, current := r.pages.bucket(queueBucket)
	if !current {
		waiting = nil
	}
	lostLimit := r.journal.mayHaveLostALimit()
	r.journal = r.journal.repair(waiting)
	r.journal.carryProfiles()
	if lostLimit {
		r.journal = r.journal.add(transcript.Setting{Mode: planMode})
		r.noteLost("what may have limited the session to a profile or a mode, so it starts in plan mode")
	}
	r.recoverMedia()
	r.recoverOrphans()
	if len(r.Lost) > 0 {
		r.journal = r.journal.add(transcript.Notice{Text: "This session was salvaged from a damaged file. Lost: " + strings.Join(r.Lost, "; ") + "."})
	}
}

// write builds the new session's file. Each file has a transaction of its own, which bounds the memory.
func (r *salvager) write(path string, info Info) error {
	if err := sessionLayout.build(path, func(*bolt.Bucket) error { return nil }); err != nil {
		return err
	}
	db, err := openDatabase(path)
	if err != nil {
		return err
	}
	db.bolt.NoSync = true
	for _, ref := range r.files {
		if blob, found := r.pages.file(ref); found && err == nil {
			err = db.update(blob.put)
		}
	}
	if err == nil {
		err = db.update(func(tx *bolt.Tx) error { return errors.Join(r.putRecords(tx, info), r.putLive(tx)) })
	}
	return errors.Join(err, db.bolt.Sync(), db.bolt.Close())
}

func (r *salvager) putRecords(tx *bolt.Tx, info Info) error {
	records := tx.Bucket(recordsBucket)
	records.FillPercent = 1
	replayed, last := info, info.Created
	for _, s := range r.journal {
		s.Time = cmp.Or(s.Time, last)
		last = s.Time
		var err error
		if s.stored != nil {
			err = records.Put(encodeNumber(s.Seq), s.stored)
		} else {
			err = putJSON(records, encodeNumber(s.Seq), s.Event)
		}
		if err := errors.Join(err, index(tx, s.Event, &replayed)); err != nil {
			return err
		}
	}
	info.Title, info.LastSeq = strings.TrimSpace(replayed.Title+" (salvaged)"), uint64(len(r.journal))
	return errors.Join(records.SetSequence(info.LastSeq), putJSON(tx.Bucket(metaBucket), infoKey, info))
}

func (r *salvager) putLive(tx *bolt.Tx) error {
	var errs []error
	for key, stored := range r.live {
		errs = append(errs, tx.Bucket(liveBucket).Put([]byte(key), stored))
	}
	if len(r.attached) > 0 {
		errs = append(errs, putJSON(tx.Bucket(liveBucket), attachedKey, r.attached))
	}
	return errors.Join(errs...)
}
