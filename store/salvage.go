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
	// Read is how many of the original's Total records it has.
	Read, Total int
	// Lost names each thing that it lacks.
	Lost []string
}

// rescue is one salvage in progress.
type rescue struct {
	Salvaged
	wreck   *wreck
	journal journal
	// live is the new session's bucket of that name, but for the draft's files.
	live     map[string][]byte
	attached []transcript.File
	// files are those that can be read, by ID.
	files map[string]transcript.File
}

// Salvage copies all that can be read of a session's file, or of a backup, into a new
// session. That joins the workspace of the original or, for a backup, this one.
// The file is only read, into memory, and its lock is not taken.
func (st *Store) Salvage(path string) (Salvaged, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Salvaged{}, err
	}
	r := &rescue{Salvaged: Salvaged{ID: transcript.NewID()}, wreck: newWreck(data), files: map[string]transcript.File{}}
	original, err := r.readInfo(path)
	if err == nil {
		r.journal, err = r.wreck.records(original.LastSeq)
	}
	if err != nil {
		return Salvaged{}, inFile(path, err)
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
	if original.Scripted && original.Attended.IsZero() {
		info.Scripted = true
	}
	if _, err = target.install(func(path string) (string, error) { return r.ID, r.write(path, info) }); err != nil {
		return Salvaged{}, fmt.Errorf("cannot create a session: %w", err)
	}
	if isJournal(path) && copyPageDraft(path, filepath.Join(target.dir, r.ID+journalExt)) != nil {
		r.lose("the page's unsent draft, which stays with the original")
	}
	return r.Salvaged, nil
}

// copyPageDraft gives the session at to the page's draft of the one at from, with its uploads.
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

func (r *rescue) lose(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(r.Lost, what) {
		r.Lost = append(r.Lost, what)
	}
}

// readInfo returns what the file or its sidecar says of the session, which may be nothing.
func (r *rescue) readInfo(path string) (Info, error) {
	meta, _, _ := r.wreck.bucket(metaBucket)
	if err, tooNew := errors.AsType[newer](sessionLayout().checkFormat(meta[string(formatKey)])); tooNew {
		return Info{}, err
	}
	sidecar, err := readSidecar(path)
	if err != nil {
		sidecar = Info{}
	}
	var info Info
	if getJSON(meta[string(infoKey)], "", &info) != nil {
		return sidecar, nil
	}
	info.LastSeq = max(info.LastSeq, sidecar.LastSeq)
	return info, nil
}

// reportRecords counts the records, and names each gap.
func (r *rescue) reportRecords() {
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
			r.lose("record %d (%s)%s", first.Seq, cmp.Or(first.lostType, "type unknown"), consequences[first.lostType])
		default:
			r.lose("records %d to %d", first.Seq, rest[gap-1].Seq)
		}
		rest = rest[max(gap, 1):]
	}
	if !r.wreck.sound {
		r.lose("the file's table of contents, so its last changes may be missing")
	}
}

// readLive takes the draft, its files and the partial reply.
func (r *rescue) readLive() {
	values, _, current := r.wreck.bucket(liveBucket)
	if !current {
		delete(values, string(replyKey)) // an earlier commit's reply may have been recorded since
		r.lose("the last state of the unsent draft, which may be missing or older")
	}
	names := map[string]string{
		string(draftKey): "the unsent draft", string(foldsKey): "the folding of the draft's pastes",
		string(replyKey): "an unfinished reply", string(attachedKey): "the list of the draft's files",
	}
	r.live = map[string][]byte{}
	for key, stored := range values {
		switch {
		case !intact(stored) || names[key] == "":
			r.lose("%s", cmp.Or(names[key], "a part of the unsent draft"))
		case key != string(attachedKey):
			r.live[key] = stored
		case getJSON(stored, "", &r.attached) == nil:
			r.attached, _ = r.recoverFiles(r.attached, "")
		}
	}
}

// repair makes the records into a journal that can be shown and continued.
func (r *rescue) repair() {
	if rules := r.journal.dropDoubtfulGrants(); len(rules) > 0 {
		r.lose("the session's permission for %s, which you may have revoked", strings.Join(rules, ", "))
	}
	waiting, _, current := r.wreck.bucket(queueBucket)
	if !current {
		waiting = nil
	}
	lostLimit := r.journal.mayHaveLostALimit()
	r.journal = r.journal.repair(waiting)
	r.journal.carryProfiles()
	if lostLimit {
		r.journal = r.journal.add(transcript.Setting{Mode: planMode})
		r.lose("what may have limited the session to a profile or a mode, so it starts in plan mode")
	}
	r.recoverMedia()
	r.recoverOrphans()
	if len(r.Lost) > 0 {
		r.journal = r.journal.add(transcript.Notice{Text: "This session was salvaged from a damaged file. Lost: " + strings.Join(r.Lost, "; ") + "."})
	}
}

// write builds the new session's file. Each file has a transaction of its own, which bounds the memory.
func (r *rescue) write(path string, info Info) error {
	if err := sessionLayout().build(path, func(*bolt.Bucket) error { return nil }); err != nil {
		return err
	}
	db, err := openDatabase(path)
	if err != nil {
		return err
	}
	db.bolt.NoSync, db.bolt.AllocSize = true, allocSize
	for _, ref := range r.files {
		if blob, found := r.wreck.file(ref); found && err == nil {
			err = db.update(blob.put)
		}
	}
	if err == nil {
		err = db.update(func(tx *bolt.Tx) error { return errors.Join(r.putRecords(tx, info), r.putLive(tx)) })
	}
	return errors.Join(err, db.bolt.Sync(), db.bolt.Close())
}

func (r *rescue) putRecords(tx *bolt.Tx, info Info) error {
	records := tx.Bucket(recordsBucket)
	records.FillPercent = 1
	replayed, last := info, info.Created
	for _, s := range r.journal {
		s.Time = cmp.Or(s.Time, last)
		last = s.Time
		var err error
		if s.stored != nil {
			err = records.Put(number(s.Seq), s.stored)
		} else {
			err = putJSON(records, number(s.Seq), s.Event)
		}
		if err := errors.Join(err, index(tx, s.Event, &replayed)); err != nil {
			return err
		}
	}
	info.Title, info.LastSeq = strings.TrimSpace(replayed.Title+" (salvaged)"), uint64(len(r.journal))
	return errors.Join(records.SetSequence(info.LastSeq), putJSON(tx.Bucket(metaBucket), infoKey, info))
}

func (r *rescue) putLive(tx *bolt.Tx) error {
	var errs []error
	for key, stored := range r.live {
		errs = append(errs, tx.Bucket(liveBucket).Put([]byte(key), stored))
	}
	if len(r.attached) > 0 {
		errs = append(errs, putJSON(tx.Bucket(liveBucket), attachedKey, r.attached))
	}
	return errors.Join(errs...)
}
